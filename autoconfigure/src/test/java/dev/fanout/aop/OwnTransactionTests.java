package dev.fanout.aop;

import static dev.fanout.TransactionPolicy.DETACH;
import static dev.fanout.TransactionPolicy.FENCE;
import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import io.github.resilience4j.retry.annotation.Retry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(120)
class OwnTransactionTests {

    private static final List<Integer> FOUR = List.of(1, 2, 3, 4);

    private final ApplicationContextRunner database = Apps.runner().withUserConfiguration(Ledger.class);
    private final ApplicationContextRunner application = database.withUserConfiguration(DefaultOrder.class);

    @ParameterizedTest
    @ValueSource(classes = {DefaultOrder.class, BeforeOurs.class})
    void aSeriesWhoseThirdSliceFailsLeavesNoRowsUnlessDetached(Class<?> transactions) {
        database.withUserConfiguration(transactions)
                .withBean(Writer.class)
                .withBean(TransactionalClass.class)
                .run(context -> {
                    Writer writer = context.getBean(Writer.class);
                    List<Consumer<List<Integer>>> atomic = List.of(
                            writer::series,
                            writer::jakarta,
                            writer::requiresNew,
                            writer::withTimeout,
                            context.getBean(TransactionalClass.class)::series);
                    for (Consumer<List<Integer>> method : atomic) {
                        assertThatThrownBy(() -> method.accept(FOUR)).hasMessage("third");
                        assertThat(Ledger.rows(context)).isEmpty();
                    }
                    assertThatThrownBy(() -> writer.detached(FOUR)).hasMessage("third");
                    assertThat(Ledger.rows(context)).containsExactly(1, 2);
                    writer.series(List.of(5, 6));
                    assertThat(Ledger.rows(context)).containsExactly(1, 2, 5, 6);
                });
    }

    @ParameterizedTest
    @ValueSource(classes = {DefaultOrder.class, BeforeOurs.class})
    void aReadOnlyMethodHasOneTransactionInSeriesAndOnePerSliceElsewhere(Class<?> transactions) {
        database.withUserConfiguration(transactions).withBean(Reader.class).run(context -> {
            Reader reader = context.getBean(Reader.class);
            assertThat(Set.copyOf(reader.series(FOUR))).hasSize(1);
            assertThat(Set.copyOf(reader.parallel(FOUR, new CountDownLatch(4)))).hasSize(4);
            assertThat(Set.copyOf(reader.stream(FOUR).toList())).hasSize(4);
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {DefaultOrder.class, BeforeOurs.class})
    void detachGivesEachSliceATransactionOfItsOwnInEveryMode(Class<?> transactions) {
        database.withUserConfiguration(transactions)
                .withBean(Reader.class)
                .withBean(Writer.class)
                .run(context -> {
                    assertThat(Set.copyOf(context.getBean(Reader.class).detachedSeries(FOUR)))
                            .hasSize(4);

                    assertThatThrownBy(() -> context.getBean(Writer.class).sideBySide(FOUR, new CountDownLatch(4)))
                            .hasMessage("third");
                    assertThat(Ledger.rows(context)).containsExactly(1, 2, 4);
                });
    }

    @Test
    void aMandatoryMethodWritesInItsCallersTransaction() {
        application.withBean(Writer.class).run(context -> {
            Writer writer = context.getBean(Writer.class);
            assertThatThrownBy(() -> writer.mandatory(FOUR)).isInstanceOf(IllegalTransactionStateException.class);
            new TransactionTemplate(context.getBean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
                writer.mandatory(List.of(1, 2));
                writer.mandatoryFuture(List.of(5, 6)).join();
                assertThat(Ledger.rows(context)).containsExactly(1, 2, 5, 6);
                status.setRollbackOnly();
            });
            assertThat(Ledger.rows(context)).isEmpty();
        });
    }

    @Test
    void propagationsThatStartNoTransactionAreAccepted() {
        application.withBean(Reader.class).run(context -> {
            Reader reader = context.getBean(Reader.class);
            assertThat(reader.supports(FOUR)).containsExactly(false, false, false, false);
            assertThat(reader.never(FOUR)).containsExactly(false, false, false, false);
        });
    }

    @Test
    void aRetryStaysOutsideTheTransactionSoNoFailedAttemptIsCommitted() {
        application
                .withUserConfiguration(Resilience4j.class)
                .withBean(Writer.class)
                .run(context -> {
                    context.getBean(Writer.class).retried(List.of(1, 2), new AtomicInteger());
                    assertThat(Ledger.rows(context)).containsExactly(1, 2);
                });
    }

    @Test
    void soDoesSpringRetrys() {
        application.withUserConfiguration(RetriedWriter.class).run(context -> {
            context.getBean(RetriedWriter.class).retried(List.of(1, 2), new AtomicInteger());
            assertThat(Ledger.rows(context)).containsExactly(1, 2);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReadWriteTransactionIsRefusedWhereSlicesCannotShareIt(boolean lazy) {
        for (Class<?> type : List.of(OnMethod.class, OnClass.class, OnStream.class, OnFuture.class)) {
            assertRefusal(with(application, type, lazy))
                    .contains(
                            type.getSimpleName() + ".write(List<Integer>) on bean 'writer'",
                            "no longer be atomic",
                            "transaction = DETACH");
        }
    }

    @Test
    void aReadOnlyTransactionThatPromisesOneSnapshotIsRefusedWhereSlicesCannotShareIt() {
        assertRefusal(application.withBean(SnapshotPerSlice.class))
                .contains("isolation above READ_COMMITTED", "not read the same data", "@Series", "DETACH");
        application.withBean(Snapshots.class).run(context -> {
            Snapshots snapshots = context.getBean(Snapshots.class);
            assertThat(Set.copyOf(snapshots.series(FOUR))).hasSize(1);
            assertThat(Set.copyOf(snapshots.detached(FOUR))).hasSize(4);
            assertThat(Set.copyOf(snapshots.readCommitted(FOUR))).hasSize(4);
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {DefaultOrder.class, BeforeOurs.class})
    void aFencedMethodsTransactionIsNeverRefusedOrGivenToItsSlices(Class<?> transactions) {
        database.withUserConfiguration(transactions).withBean(Fenced.class).run(context -> {
            Fenced fenced = context.getBean(Fenced.class);
            assertThat(fenced.writing(FOUR, new CountDownLatch(4))).isEqualTo(FOUR);
            assertThat(fenced.snapshot(FOUR)).isEqualTo(FOUR);
            assertThat(fenced.notSupported(FOUR)).isEqualTo(FOUR);
            assertThatThrownBy(() -> fenced.mandatory(FOUR)).isInstanceOf(IllegalTransactionStateException.class);
        });
    }

    @Test
    void fenceOnAStreamMethodIsCheckedAsJoinIs() {
        assertRefusal(application.withBean(FencedStream.class)).contains("no longer be atomic");
    }

    @Test
    void mandatoryIsRefusedWhereThereIsNeverACallersTransaction() {
        assertRefusal(application.withBean(MandatoryDetached.class)).contains("MANDATORY", "transaction = JOIN");
    }

    private static <T> ApplicationContextRunner with(
            ApplicationContextRunner application, Class<T> type, boolean lazy) {
        return application.withBean(
                "writer", type, () -> BeanUtils.instantiateClass(type), definition -> definition.setLazyInit(lazy));
    }

    @EnableTransactionManagement
    static class DefaultOrder {}

    @EnableTransactionManagement(order = 0)
    static class BeforeOurs {}

    static class Inserts {
        @Autowired
        JdbcTemplate jdbc;

        void insert(List<Integer> items) {
            items.forEach(n -> jdbc.update("insert into entry values (?)", n));
            if (items.contains(3)) {
                throw new IllegalStateException("third");
            }
        }

        void insertAndFailOnce(List<Integer> items, AtomicInteger failures) {
            insert(items);
            if (items.contains(2) && failures.getAndIncrement() == 0) {
                throw new IllegalStateException("once");
            }
        }
    }

    @EnableRetry
    static class RetriedWriter extends Inserts {
        @Retryable(backoff = @Backoff(1))
        @Transactional
        @Series
        public void retried(List<Integer> items, AtomicInteger failures) {
            insertAndFailOnce(items, failures);
        }
    }

    static class Writer extends Inserts {
        @Transactional
        @Series
        public void series(List<Integer> items) {
            insert(items);
        }

        @jakarta.transaction.Transactional
        @Series
        public void jakarta(List<Integer> items) {
            insert(items);
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @Series
        public void requiresNew(List<Integer> items) {
            insert(items);
        }

        @Transactional
        @Series(timeout = "1m")
        public void withTimeout(List<Integer> items) {
            insert(items);
        }

        @Transactional
        @Series(transaction = DETACH)
        public void detached(List<Integer> items) {
            insert(items);
        }

        @Transactional(propagation = Propagation.MANDATORY)
        @Limited(2)
        public void mandatory(List<Integer> items) {
            insert(items);
        }

        @Transactional(propagation = Propagation.MANDATORY)
        @Limited(2)
        public CompletableFuture<Void> mandatoryFuture(List<Integer> items) {
            insert(items);
            return CompletableFuture.completedFuture(null);
        }

        @Retry(name = "insert")
        @Transactional
        @Series
        public void retried(List<Integer> items, AtomicInteger failures) {
            insertAndFailOnce(items, failures);
        }

        @Transactional
        @Limited(value = 4, transaction = DETACH)
        public void sideBySide(List<Integer> items, CountDownLatch all) {
            Latches.meet(all);
            insert(items);
        }
    }

    @Transactional
    static class TransactionalClass extends Inserts {
        @Series
        public void series(List<Integer> items) {
            insert(items);
        }
    }

    @Transactional(readOnly = true)
    static class Reader {
        @Series
        public List<Object> series(List<Integer> items) {
            return List.of(TransactionAspectSupport.currentTransactionStatus());
        }

        @Parallel
        public List<Object> parallel(List<Integer> items, CountDownLatch all) {
            Latches.meet(all);
            assertThat(TransactionAspectSupport.currentTransactionStatus().isNewTransaction())
                    .isTrue();
            return List.of(TransactionAspectSupport.currentTransactionStatus());
        }

        @Series
        public Stream<Object> stream(List<Integer> items) {
            return Stream.of(TransactionAspectSupport.currentTransactionStatus());
        }

        @Transactional(propagation = Propagation.SUPPORTS)
        @Parallel
        public List<Boolean> supports(List<Integer> items) {
            return List.of(TransactionSynchronizationManager.isActualTransactionActive());
        }

        @Transactional(propagation = Propagation.NEVER)
        @Parallel
        public List<Boolean> never(List<Integer> items) {
            return List.of(TransactionSynchronizationManager.isActualTransactionActive());
        }

        @Series(transaction = DETACH)
        public List<Object> detachedSeries(List<Integer> items) {
            return List.of(TransactionAspectSupport.currentTransactionStatus());
        }
    }

    @Transactional(readOnly = true, isolation = Isolation.REPEATABLE_READ)
    static class Snapshots {
        @Series
        public List<Object> series(List<Integer> items) {
            return List.of(TransactionAspectSupport.currentTransactionStatus());
        }

        @Parallel(transaction = DETACH)
        public List<Object> detached(List<Integer> items) {
            return series(items);
        }

        @Transactional(readOnly = true, isolation = Isolation.READ_COMMITTED)
        @Parallel
        public List<Object> readCommitted(List<Integer> items) {
            return series(items);
        }
    }

    static class SnapshotPerSlice {
        @Transactional(readOnly = true, isolation = Isolation.REPEATABLE_READ)
        @Limited(4)
        public void read(List<Integer> items) {}
    }

    static class Fenced {
        @Transactional
        @Parallel(transaction = FENCE)
        public List<Integer> writing(List<Integer> items, CountDownLatch all) {
            Latches.meet(all);
            return items;
        }

        @Transactional(readOnly = true, isolation = Isolation.SERIALIZABLE)
        @Parallel(transaction = FENCE)
        public List<Integer> snapshot(List<Integer> items) {
            return items;
        }

        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        @Parallel(transaction = FENCE)
        public List<Integer> notSupported(List<Integer> items) {
            return items;
        }

        @Transactional(propagation = Propagation.MANDATORY)
        @Parallel(transaction = FENCE)
        public void mandatory(List<Integer> items) {}
    }

    static class FencedStream {
        @Transactional
        @Parallel(transaction = FENCE)
        public Stream<Integer> write(List<Integer> items) {
            return items.stream();
        }
    }

    static class OnMethod {
        @Transactional
        @Limited(4)
        public void write(List<Integer> items) {}
    }

    @jakarta.transaction.Transactional
    static class OnClass {
        @Parallel
        public void write(List<Integer> items) {}
    }

    static class OnStream {
        @Transactional
        @Series
        public Stream<Integer> write(List<Integer> items) {
            return items.stream();
        }
    }

    static class OnFuture {
        @Transactional
        @Series
        public CompletableFuture<Void> write(List<Integer> items) {
            return CompletableFuture.completedFuture(null);
        }
    }

    static class MandatoryDetached {
        @Transactional(propagation = Propagation.MANDATORY)
        @Parallel(transaction = DETACH)
        public void write(List<Integer> items) {}
    }
}
