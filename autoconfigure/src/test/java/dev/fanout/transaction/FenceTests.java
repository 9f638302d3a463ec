package dev.fanout.transaction;

import static dev.fanout.TransactionPolicy.FENCE;
import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(120)
class FenceTests {

    private static final List<Integer> TWO = List.of(1, 2);

    private static ConfigurableApplicationContext store;

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Store.Pricing pricing = store.getBean(Store.Pricing.class);
    private final Store.Purchases purchases = store.getBean(Store.Purchases.class);
    private final FanOut fanOut = store.getBean(FanOut.class);
    private final Plan fenced = fanOut.parallel().transaction(FENCE);

    @BeforeAll
    static void start() {
        store = Store.start(WebApplicationType.NONE, List.of());
    }

    @AfterAll
    static void stop() {
        store.close();
    }

    @AfterEach
    void nothingIsLeft() {
        Apps.assertIdle(store);
    }

    static Stream<Named<Runnable>> touches() {
        return Stream.of(
                named(
                        "a repository's own method",
                        () -> store.getBean(Store.Purchases.class).count()),
                named(
                        "a derived query",
                        () -> store.getBean(Store.Purchases.class).findByTenant("ann")),
                named(
                        "the entity manager",
                        () -> store.getBean(EntityManager.class).find(Purchase.class, 1)),
                named("JDBC", () -> store.getBean(JdbcTemplate.class).execute("delete from purchase")),
                named(
                        "a transactional method",
                        () -> store.getBean(Store.Audit.class).record()),
                named("a new transaction", () -> transaction(TransactionDefinition.PROPAGATION_REQUIRES_NEW, () -> {})),
                named("a mandatory one", () -> transaction(TransactionDefinition.PROPAGATION_MANDATORY, () -> {})),
                named("another manager's transaction", () -> inJta(() -> {})),
                named("a transactional event", () -> store.publishEvent(new Store.Priced())),
                named(
                        "a synchronization",
                        () -> TransactionSynchronizationManager.registerSynchronization(
                                new TransactionSynchronization() {})));
    }

    @ParameterizedTest
    @MethodSource("touches")
    void aTouchFailsTheCallWhateverTheCallerHoldsAndWhoeverHidesIt(Runnable touch) {
        List<Consumer<Runnable>> callers = List.of(FenceTests::inTransaction, FenceTests::inView, Runnable::run);
        for (Consumer<Runnable> caller : callers) {
            caller.accept(() -> {
                assertThatThrownBy(() -> pricing.fenced(purchases.findAll(), purchase -> touch.run()))
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContainingAll("Pricing.fenced", "transaction = FENCE", "transaction = JOIN");
                for (FailurePolicy policy : FailurePolicy.values()) {
                    assertFenced(() -> fenced.onFailure(policy).forEach(TWO, item -> touch.run()));
                    assertFenced(() -> fenced.onFailure(policy).map(TWO, item -> catchThrowable(touch::run)));
                }
                assertFenced(() -> fenced.settle(TWO, item -> catchThrowable(touch::run)));
                assertFenced(() -> fanOut.series().transaction(FENCE).forEach(List.of(1), item -> touch.run()));
            });
        }
        assertThat(purchases.count()).isEqualTo(Store.ROWS);
    }

    @ParameterizedTest
    @MethodSource("touches")
    void aTouchThatEverySliceMakesIsReportedOnce(Runnable touch) {
        for (FailurePolicy policy : FailurePolicy.values()) {
            CountDownLatch both = new CountDownLatch(2);
            assertFenced(() -> fenced.onFailure(policy).forEach(TWO, _ -> {
                both.countDown();
                Latches.awaitIgnoringInterrupts(both);
                touch.run();
            }));
        }
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void theWarningSaysWhyAFenceCannotBeKept() {
        inTransaction(() -> fenced.forEach(new PageImpl<>(TWO), _ -> {}));
        Store.CURRENT.set(new Purchase(0, "ann"));
        try {
            inTransaction(() -> pricing.fenced(purchases.findAll(), _ -> {}));
        } finally {
            Store.CURRENT.remove();
        }

        assertThat(warnings.messages())
                .noneMatch(message -> message.contains("set transaction = FENCE"))
                .satisfiesExactly(
                        page -> assertThat(page).contains("inside a transaction", "such as a Page, use a List"),
                        entity -> assertThat(entity).contains("Store#CURRENT", "fanout.context.ignore"));
    }

    @Test
    void aTouchInANestedCallFailsTheFencedOne() {
        for (TransactionPolicy policy : TransactionPolicy.values()) {
            Plan plan = fanOut.parallel().transaction(policy);
            List<ThrowingCallable> nested = List.of(
                    () -> plan.map(TWO, item -> plan.map(TWO, inner -> purchases.count())),
                    () -> fanOut.series().transaction(policy).map(TWO, item -> purchases.count()),
                    () -> plan.forEach(TWO.stream(), item -> purchases.count()),
                    () -> assertThat(plan.stream(TWO, item -> purchases.count()))
                            .isEmpty(),
                    () -> plan.mapAsync(TWO, item -> CompletableFuture.completedFuture(purchases.count()))
                            .join(),
                    () -> pricing.reactive(TWO, purchases::count).block());
            for (ThrowingCallable call : nested) {
                inTransaction(() -> assertFenced(() -> fenced.map(List.of(1), item -> catchThrowable(call))));
            }
        }
    }

    @Test
    void aTouchAfterTheFirstSuccessStillFailsTheCall() {
        CountDownLatch together = new CountDownLatch(2);
        assertFenced(() -> fenced.first(TWO, item -> {
            together.countDown();
            if (item == 1) {
                Latches.await(together);
                return item;
            }
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            return purchases.count();
        }));
    }

    @Test
    void nestedCallsKeepTheirConcurrency() {
        CountDownLatch together = new CountDownLatch(4);
        inTransaction(() ->
                fenced.forEach(TWO, item -> fanOut.parallel().forEach(TWO, inner -> Latches.meet(together))));
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void slicesMayUseOtherResourcesAndStayFenced() {
        assertFenced(() -> fenced.forEach(List.of(1), item -> {
            TransactionSynchronizationManager.bindResource("broker", "channel");
            assertThat(TransactionSynchronizationManager.getResource("broker")).isEqualTo("channel");
            TransactionSynchronizationManager.unbindResource("broker");
            purchases.count();
        }));
    }

    @Test
    void workersAreFreeAgainAfterwards() {
        for (int i = 0; i < 20; i++) {
            assertFenced(() -> fenced.map(TWO, item -> purchases.count()));
            assertThat(fanOut.parallel().map(TWO, item -> purchases.count())).containsOnly((long) Store.ROWS);
        }
    }

    @Test
    void theMethodsOwnTransactionSpansTheCall() {
        inView(() -> {
            List<Purchase> all = purchases.findAll();
            CountDownLatch together = new CountDownLatch(Store.ROWS);
            pricing.inOwnTransaction(all, purchase -> {
                Latches.meet(together);
                purchase.setPrice(5);
            });
            assertThatThrownBy(() -> pricing.inOwnTransaction(all, purchase -> {
                        purchase.setPrice(6);
                        assertThat(purchase.id()).as("a failing slice").isNotEqualTo(3);
                    }))
                    .hasMessageContaining("a failing slice");
        });
        assertThat(purchases.findAll()).extracting(Purchase::price).containsOnly(5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everySliceIsAwaitedAfterATimeout(boolean perSlice) {
        Duration time = Duration.ofMillis(200);
        Plan plan = perSlice ? fenced.sliceTimeout(time) : fenced.timeout(time);
        CountDownLatch interrupted = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        Background<Boolean> caller = Background.start(() -> {
            inTransaction(() -> plan.forEach(List.of(1), item -> {
                assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
                interrupted.countDown();
                Latches.awaitIgnoringInterrupts(release);
            }));
            return true;
        });
        Latches.await(interrupted);
        caller.awaitParked();
        assertThat(caller.isDone()).isFalse();
        release.countDown();
        assertThat(caller.failure()).isInstanceOf(FanOutTimeoutException.class);
    }

    @Test
    void aLazyInputOrResultJoins() {
        Thread caller = Thread.currentThread();
        inTransaction(() -> {
            fenced.forEach(TWO.stream(), item -> assertThat(queryingThread()).isSameAs(caller));
            assertThat(fenced.stream(TWO, item -> queryingThread())).containsExactly(caller, caller);
            assertThat(fenced.mapAsync(TWO, item -> CompletableFuture.completedFuture(queryingThread()))
                            .join())
                    .containsOnly(caller);
        });
    }

    @Test
    void aStreamStaysLazyUnderOpenInView() {
        inView(() -> {
            List<Thread> ranOn = new ArrayList<>();
            Stream<Boolean> results =
                    fanOut.parallel().stream(purchases.findAll(), item -> ranOn.add(queryingThread()));
            assertThat(ranOn).isEmpty();
            assertThat(results).hasSize(Store.ROWS);
            assertThat(ranOn).containsOnly(Thread.currentThread());
        });
    }

    @Test
    void aFutureCallKeepsTheEntitiesOfAUsedSessionOnItsThread() {
        inView(() -> assertThat(fanOut.parallel()
                        .mapAsync(purchases.findAll(), item -> CompletableFuture.completedFuture(queryingThread()))
                        .join())
                .containsOnly(Thread.currentThread()));
    }

    @Test
    void aRefusedSliceIsRetriedInASessionThatHasNoTransaction() {
        Set<Object> refused = new HashSet<>();
        FanOut.Task<Object, Thread, RuntimeException> refusingOnce = item -> {
            if (refused.add(item)) {
                throw new OverloadException("busy");
            }
            return queryingThread();
        };
        try (StandaloneFanOut own =
                StandaloneFanOut.builder().sharedLimit("api", 4).build()) {
            Plan retrying = own.parallel().sharedLimit("api").overloadRetries(1);
            Thread caller = Thread.currentThread();
            inView(() -> {
                purchases.findAll();
                assertThat(retrying.map(TWO, refusingOnce)).containsExactly(caller, caller);
                assertThat(retrying.stream(List.of(3, 4), refusingOnce)).containsExactly(caller, caller);
                assertThat(retrying.mapAsync(
                                List.of(5, 6), item -> CompletableFuture.completedFuture(refusingOnce.apply(item))))
                        .isCompletedWithValue(List.of(caller, caller));
            });
        }
    }

    @Test
    void aRepositoryMethodThatHasATransactionIsRefused() {
        assertRefusal(Apps.runner()
                        .withParent(store)
                        .withBean(
                                JpaRepositoryFactoryBean.class,
                                () -> new JpaRepositoryFactoryBean<>(FencedPurchases.class)))
                .contains("a repository applies its transaction to each slice", "transaction = JOIN");
    }

    @Test
    void jtaJoinsEvenWhereItHoldsOnlyAConnection() {
        Thread caller = Thread.currentThread();
        JdbcTemplate jdbc = store.getBean(JdbcTemplate.class);
        inJta(() -> {
            assertThat(fenced.map(TWO, item -> Thread.currentThread())).containsOnly(caller);
            jdbc.execute("select 1");
            assertThat(fenced.map(TWO, item -> Thread.currentThread())).containsOnly(caller);
        });
    }

    @Test
    void aTransactionWithAnUnknownResourceJoins() {
        inTransaction(() -> {
            TransactionSynchronizationManager.bindResource("broker", new ResourceHolderSupport() {});
            try {
                Thread thread = fenced.first(TWO, item -> queryingThread());
                assertThat(thread).isSameAs(Thread.currentThread());
            } finally {
                TransactionSynchronizationManager.unbindResource("broker");
            }
        });
        assertThat(warnings.messages())
                .singleElement()
                .asString()
                .contains("FENCE cannot help", "JTA")
                .doesNotContain("set transaction = FENCE");
    }

    @Test
    void theWarningAndTheMetricNameOpenInViewOrTheTransaction() {
        inView(() -> pricing.joined(purchases.findAll(), purchase -> {}));
        inTransaction(() -> pricing.joined(purchases.findAll(), purchase -> {}));
        pricing.joined(purchases.findAll(), purchase -> {});

        assertThat(warnings.messages())
                .singleElement()
                .asString()
                .containsSubsequence(
                        "Pricing.joined",
                        "spring.jpa.open-in-view keeps a session open",
                        "one by one",
                        "transaction = FENCE",
                        "transaction = DETACH",
                        "takes a connection",
                        "spring.jpa.open-in-view=false");
        assertThat(store.getBean(MeterRegistry.class)
                        .find("fanout.call")
                        .tag("method", "joined")
                        .timers())
                .extracting(timer -> timer.getId().getTag("serial"))
                .containsExactlyInAnyOrder("session", "transaction", "none");
    }

    private Thread queryingThread() {
        assertThat(purchases.count()).isEqualTo(Store.ROWS);
        return Thread.currentThread();
    }

    @Test
    void anotherFailureBesideATouchIsStillLogged() {
        CountDownLatch both = new CountDownLatch(2);

        assertFenced(() -> fenced.forEach(TWO, item -> {
            Latches.meet(both);
            Boom.at(item, 1);
            store.getBean(Store.Purchases.class).count();
        }));

        assertThat(warnings.exceptions()).singleElement().isInstanceOf(Boom.class);
    }

    private static void assertFenced(ThrowingCallable call) {
        assertThatThrownBy(call).isExactlyInstanceOf(FanOutException.class).hasMessageContaining("FENCE forbids");
    }

    private static void inTransaction(Runnable work) {
        transaction(TransactionDefinition.PROPAGATION_REQUIRED, work);
    }

    private static void transaction(int propagation, Runnable work) {
        TransactionTemplate template =
                new TransactionTemplate(store.getBean(TransactionTemplate.class).getTransactionManager());
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(status -> work.run());
    }

    private static void inView(Runnable work) {
        Sessions.inView(store.getBean(EntityManagerFactory.class), () -> {
            work.run();
            return null;
        });
    }

    private static void inJta(Runnable work) {
        new TransactionTemplate(new JtaTransactionManager(new OneTransaction()))
                .executeWithoutResult(status -> work.run());
    }

    @NoRepositoryBean
    interface FencedPurchases extends CrudRepository<Purchase, Integer> {

        @Override
        @Limited(value = 2, transaction = FENCE)
        List<Purchase> findAllById(Iterable<Integer> ids);
    }

    /** As much of a JTA provider as Spring's manager needs. */
    private static final class OneTransaction implements UserTransaction {

        private int status = Status.STATUS_NO_TRANSACTION;

        @Override
        public void begin() {
            status = Status.STATUS_ACTIVE;
        }

        @Override
        public void commit() {
            status = Status.STATUS_NO_TRANSACTION;
        }

        @Override
        public void rollback() {
            status = Status.STATUS_NO_TRANSACTION;
        }

        @Override
        public void setRollbackOnly() {
            status = Status.STATUS_MARKED_ROLLBACK;
        }

        @Override
        public int getStatus() {
            return status;
        }

        @Override
        public void setTransactionTimeout(int seconds) {}
    }
}
