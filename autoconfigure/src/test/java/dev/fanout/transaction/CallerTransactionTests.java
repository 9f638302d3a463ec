package dev.fanout.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** The caller's transaction, on JDBC with a pool of two connections. */
@ExtendWith(OutputCaptureExtension.class)
class CallerTransactionTests {

    private static final List<Integer> IDS = List.of(1, 2, 3, 4);

    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);
    private final DataSourceTransactionManager manager = new DataSourceTransactionManager(pool);
    private final TransactionTemplate transaction = new TransactionTemplate(manager);
    private final ApplicationContextRunner app = Apps.runner().withBean(Rows.class, () -> new Rows(jdbc));

    @BeforeEach
    void createTable() {
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        pool.setMaximumPoolSize(2);
        jdbc.execute("create table entry (id int primary key)");
    }

    @AfterEach
    void closePool() {
        pool.close();
    }

    @Test
    void joinedSlicesSeeTheCallersRowsAndAreRolledBackWithThem() {
        app.run(context -> {
            Rows rows = context.getBean(Rows.class);
            FanOut fanOut = context.getBean(FanOut.class);
            Thread caller = Thread.currentThread();
            rolledBack(() -> {
                assertThat(rows.joined(IDS)).hasSize(4).containsOnly(caller);
                assertThat(rows.streamed(List.of(5, 6))).containsExactly(caller, caller);
                assertThat(rows.timed(List.of(7, 8))).containsOnly(caller);
                assertThat(fanOut.parallel().map(List.of(9, 10), rows::insert)).containsOnly(caller);
                assertThat(fanOut.parallel().map(IDS, id -> count())).containsOnly(10);
            });
            assertThat(count()).isZero();
        });
    }

    @Test
    void joinedSlicesAreCommittedWithTheCaller() {
        app.run(context -> {
            transaction.executeWithoutResult(
                    status -> context.getBean(Rows.class).joined(IDS));
            assertThat(count()).isEqualTo(4);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("slow")
    void aDeadlineIsCheckedBetweenJoinedSlicesAndInterruptsNone(boolean perSlice) {
        app.run(context -> {
            Duration time = Duration.ofMillis(500);
            Plan series = context.getBean(FanOut.class).series();
            Plan plan = perSlice ? series.sliceTimeout(time) : series.timeout(time);
            List<Thread> finishedOn = new ArrayList<>();

            assertThatThrownBy(() -> transaction.executeWithoutResult(status -> plan.forEach(IDS, id -> {
                        Apps.eventually(() -> assertThat(context.getBean(Engine.class)
                                        .runningCalls()
                                        .get(0)
                                        .status()
                                        .progress()
                                        .elapsed())
                                .isGreaterThan(time.multipliedBy(3)));
                        finishedOn.add(context.getBean(Rows.class).insert(id));
                    })))
                    .isInstanceOf(FanOutTimeoutException.class);

            assertThat(finishedOn).containsExactly(Thread.currentThread());
            assertThat(count()).isZero();
            Apps.assertIdle(context);
        });
    }

    @Test
    void detachedSlicesSeeNothingOfTheCallersAndOutliveItsRollback(CapturedOutput output) {
        app.run(context -> {
            Rows rows = context.getBean(Rows.class);
            var detached = context.getBean(FanOut.class).parallel().transaction(TransactionPolicy.DETACH);
            rolledBack(() -> {
                rows.insert(100);
                CountDownLatch together = new CountDownLatch(4);
                assertThat(detached.map(IDS, id -> {
                            Latches.meet(together);
                            return count();
                        }))
                        .containsOnly(0);
                assertThat(rows.detached(IDS)).doesNotContain(Thread.currentThread());
                assertThat(rows.detachedSeries(List.of(5, 6))).doesNotContain(Thread.currentThread());
            });
            assertThat(count()).isEqualTo(6);
            assertThat(output).doesNotContain("DETACH");
        });
    }

    @Test
    void lostConcurrencyIsWarnedOfOncePerMethod(CapturedOutput output) {
        app.run(context -> {
            Rows rows = context.getBean(Rows.class);
            rolledBack(() -> {
                rows.joined(List.of(1));
                rows.timed(List.of(2, 3));
            });
            assertThat(output).as("where no concurrency is lost").doesNotContain("DETACH");
            for (int i = 0; i < 3; i++) {
                rolledBack(() -> rows.joined(IDS));
                rolledBack(() -> assertThat(rows.streamed(IDS)).hasSameSizeAs(IDS));
            }
            assertThat(output.getAll().lines().filter(line -> line.contains("DETACH")))
                    .satisfiesExactly(
                            line -> assertThat(line)
                                    .containsSubsequence(
                                            "WARN",
                                            "Rows.joined",
                                            "inside a transaction",
                                            "transaction = FENCE",
                                            "transaction = DETACH",
                                            "takes a connection",
                                            "no rollback undoes")
                                    .doesNotContain("open-in-view"),
                            line -> assertThat(line).contains("WARN", "Rows.streamed"));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFutureMethodsWritesAreRolledBackWithItsCaller(boolean sequential) {
        app.withPropertyValues("fanout.sequential=" + sequential).run(context -> {
            Rows rows = context.getBean(Rows.class);
            rolledBack(() -> {
                CompletableFuture<List<Thread>> future = rows.future(IDS);
                assertThat(count()).as("rows when it has returned").isEqualTo(4);
                assertThat(future.join()).containsOnly(Thread.currentThread());
            });
            assertThat(count()).isZero();
        });
    }

    @Test
    void joinedFuturesStillOverlap() {
        app.run(context -> rolledBack(() -> {
            List<CompletableFuture<Integer>> started = new ArrayList<>();
            CompletableFuture<List<Integer>> all = context.getBean(FanOut.class)
                    .limited(4)
                    .mapAsync(IDS, id -> {
                        started.add(new CompletableFuture<>());
                        return started.get(id - 1);
                    });
            assertThat(started).hasSize(4);
            assertThat(all).isNotDone();
            IDS.forEach(id -> started.get(id - 1).complete(id));
            assertThat(all.join()).isEqualTo(IDS);
        }));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void reactiveMethodsAndDetachedFuturesNeverJoin(boolean sequential) {
        app.withPropertyValues("fanout.sequential=" + sequential).run(context -> {
            Rows rows = context.getBean(Rows.class);
            Thread caller = Thread.currentThread();
            rolledBack(() -> {
                assertThat(rows.mono(List.of(5, 6)).block()).doesNotContain(caller);
                assertThat(context.getBean(FanOut.class)
                                .parallel()
                                .transaction(TransactionPolicy.DETACH)
                                .mapAsync(List.of(7, 8), id -> CompletableFuture.completedFuture(rows.insert(id)))
                                .join())
                        .doesNotContain(caller);
            });
            assertThat(count()).isEqualTo(4);
        });
    }

    @Test
    void aStreamThatIsReadAfterARollbackWritesNothing() {
        app.run(context -> {
            Stream<Thread> results = transaction.execute(status -> {
                status.setRollbackOnly();
                return context.getBean(Rows.class).streamed(IDS);
            });
            assertThat(results).hasSameSizeAs(IDS);
            assertThat(count()).isZero();
        });
    }

    @Test
    void aStreamThatIsNeverReadIsCommitted() {
        app.run(context -> {
            transaction.executeWithoutResult(
                    status -> context.getBean(Rows.class).streamed(IDS).close());
            assertThat(count()).isEqualTo(4);
        });
    }

    @Test
    void callersThatHoldTheWholePoolStillFinish() {
        app.run(context -> {
            CountDownLatch bothHoldOne = new CountDownLatch(2);
            Consumer<List<Integer>> caller = ids -> transaction.executeWithoutResult(status -> {
                Latches.meet(bothHoldOne);
                context.getBean(Rows.class).joined(ids);
            });
            CompletableFuture<Void> other =
                    CompletableFuture.runAsync(() -> caller.accept(IDS), task -> new Thread(task).start());
            caller.accept(List.of(5, 6, 7, 8));
            other.join();
            assertThat(count()).isEqualTo(8);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {TransactionDefinition.PROPAGATION_SUPPORTS, TransactionDefinition.PROPAGATION_NOT_SUPPORTED})
    void aScopeWithoutATransactionCountsOnceItHoldsAConnection(int propagation) {
        transaction.setPropagationBehavior(propagation);
        app.run(context -> transaction.executeWithoutResult(status -> {
            Rows rows = context.getBean(Rows.class);
            assertThat(rows.joined(IDS)).doesNotContain(Thread.currentThread());
            assertThat(count()).isEqualTo(4);
            assertThat(rows.joined(List.of(5, 6))).containsOnly(Thread.currentThread());
        }));
    }

    @Test
    void aSuspendedTransactionDoesNotCount() {
        TransactionTemplate outside = new TransactionTemplate(manager);
        outside.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
        app.run(context -> rolledBack(() -> outside.executeWithoutResult(
                status -> assertThat(context.getBean(Rows.class).joined(IDS)).doesNotContain(Thread.currentThread()))));
    }

    @Test
    void aTransactionOfAManagerWithoutSynchronizationIsJoinedToo() {
        manager.setTransactionSynchronization(DataSourceTransactionManager.SYNCHRONIZATION_NEVER);
        app.run(context -> rolledBack(() -> context.getBean(Rows.class).joined(IDS)));
        assertThat(count()).isZero();
    }

    @Test
    void fencedSlicesOverlapInAJdbcTransactionAndCannotUseIt() {
        app.run(context -> rolledBack(() -> {
            Plan fenced = context.getBean(FanOut.class).parallel().transaction(TransactionPolicy.FENCE);
            CountDownLatch together = new CountDownLatch(4);
            fenced.forEach(IDS, id -> Latches.meet(together));
            assertThatThrownBy(() -> fenced.forEach(IDS, context.getBean(Rows.class)::insert))
                    .isInstanceOf(FanOutException.class);
            assertThat(count()).isZero();
        }));
    }

    @Test
    void theStandaloneFanOutJoinsToo() {
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            rolledBack(() -> fanOut.parallel().forEach(IDS, new Rows(jdbc)::insert));
        }
        assertThat(count()).isZero();
    }

    private void rolledBack(Runnable work) {
        transaction.executeWithoutResult(status -> {
            work.run();
            status.setRollbackOnly();
        });
    }

    private int count() {
        return jdbc.queryForObject("select count(*) from entry", int.class);
    }

    static class Rows {

        private final JdbcTemplate jdbc;

        Rows(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        Thread insert(int id) {
            jdbc.update("insert into entry values (?)", id);
            return Thread.currentThread();
        }

        @Limited(4)
        List<Thread> joined(List<Integer> ids) {
            return insertAll(ids);
        }

        @Limited(4)
        Stream<Thread> streamed(List<Integer> ids) {
            return ids.stream().map(this::insert);
        }

        @Series(timeout = "5m")
        List<Thread> timed(List<Integer> ids) {
            return insertAll(ids);
        }

        @Limited(value = 4, transaction = TransactionPolicy.DETACH)
        List<Thread> detached(List<Integer> ids) {
            return insertAll(ids);
        }

        @Series(transaction = TransactionPolicy.DETACH)
        List<Thread> detachedSeries(List<Integer> ids) {
            return insertAll(ids);
        }

        @Limited(4)
        CompletableFuture<List<Thread>> future(List<Integer> ids) {
            return CompletableFuture.completedFuture(insertAll(ids));
        }

        @Limited(4)
        Mono<List<Thread>> mono(List<Integer> ids) {
            return Mono.fromSupplier(() -> insertAll(ids));
        }

        private List<Thread> insertAll(List<Integer> ids) {
            return ids.stream().map(this::insert).toList();
        }
    }
}
