package dev.fanout.transaction;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.TransactionPolicy;
import dev.fanout.testing.App;
import dev.fanout.testing.Peak;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The subscriber's reactive transaction, which travels in the Reactor context and not on a thread. */
@Timeout(60)
class ReactiveTransactionTests {

    @RegisterExtension
    static final App app = new App(Transactions.class, Rows.class);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Rows rows = app.bean(Rows.class);
    private final Manager manager = app.bean(Manager.class);
    private final TransactionalOperator transaction = TransactionalOperator.create(manager);

    @Test
    void joinedSlicesUseTheSubscribersTransactionOneByOneAndThatIsWarnedOfOnce() {
        Peak peak = new Peak();
        Mono<Object> slice = manager.current()
                .doOnNext(current -> peak.enter())
                .delayElement(Duration.ofMillis(10))
                .doOnNext(current -> peak.exit());

        for (int call = 0; call < 2; call++) {
            assertThat(withCallersOwn(rows.joined(upTo(4), slice))).hasSize(1);
            assertThat(withCallersOwn(rows.joinedMono(upTo(4), slice).flatMapIterable(list -> list)))
                    .hasSize(1);
        }

        assertThat(peak.most()).isOne();
        assertThat(warnings.messages()).hasSize(2).allMatch(message -> message.matches("Rows.joined.*DETACH.*"));
    }

    @Test
    void detachedSlicesRunSideBySideEachInATransactionOfItsOwn() {
        Mono<Object> slice = meeting(4).then(manager.current());

        assertThat(withCallersOwn(rows.detached(upTo(4), slice))).hasSize(5);
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void withNoTransactionSlicesRunSideBySide() {
        assertThat(rows.joined(upTo(4), meeting(4).thenReturn("met"))
                        .collectList()
                        .block())
                .hasSize(4);
    }

    /** Returns the distinct transactions of the slices and of their subscriber. */
    private Set<Object> withCallersOwn(Flux<Object> call) {
        return Set.copyOf(transaction
                .transactional(call.concatWith(manager.current()))
                .collectList()
                .block());
    }

    /** Completes once it has that many subscribers. */
    private static Mono<Object> meeting(int subscribers) {
        return Flux.empty().publish().autoConnect(subscribers).next();
    }

    @EnableTransactionManagement
    @Import(Manager.class)
    static class Transactions {}

    /** Binds a token where a real manager binds its connection. */
    static class Manager extends AbstractReactiveTransactionManager {

        Mono<Object> current() {
            return TransactionSynchronizationManager.forCurrentTransaction().map(bound -> bound.getResource(this));
        }

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager bound) {
            return bound.hasResource(this);
        }

        @Override
        protected boolean isExistingTransaction(Object exists) {
            return (Boolean) exists;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager bound, Object exists, TransactionDefinition definition) {
            return Mono.fromRunnable(() -> bound.bindResource(this, new Object()));
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager bound, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager bound, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }

    static class Rows {

        @Limited(4)
        public Flux<Object> joined(List<Integer> ids, Mono<Object> slice) {
            return slice.flux();
        }

        @Parallel
        public Mono<List<Object>> joinedMono(List<Integer> ids, Mono<Object> slice) {
            return slice.map(List::of);
        }

        @Transactional
        @Limited(value = 4, transaction = TransactionPolicy.DETACH)
        public Flux<Object> detached(List<Integer> ids, Mono<Object> slice) {
            return slice.flux();
        }
    }
}
