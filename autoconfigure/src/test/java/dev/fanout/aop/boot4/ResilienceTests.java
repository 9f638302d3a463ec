package dev.fanout.aop.boot4;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.TransactionPolicy;
import dev.fanout.aop.Ledger;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

@Timeout(120)
class ResilienceTests {

    private static final List<Integer> THREE = List.of(1, 2, 3);

    private final Flaky flaky = new Flaky();
    private final ApplicationContextRunner application =
            Apps.runner().withUserConfiguration(Enabled.class, Ledger.class).withBean(Service.class);

    @Test
    void retryableRepeatsOnlyTheSliceThatFailed() {
        application.run(context -> {
            assertThat(context.getBean(Service.class).retried(THREE, flaky)).isEqualTo(THREE);
            assertThat(flaky.attempts).containsExactlyInAnyOrder(1, 2, 2, 3);
        });
    }

    @Test
    void retryableIsPerSliceBehindAsync() {
        application.run(context -> {
            assertThat(context.getBean(Service.class).inBackground(THREE, flaky).get())
                    .isEqualTo(THREE);
            assertThat(flaky.attempts).containsExactlyInAnyOrder(1, 2, 2, 3);
        });
    }

    @Test
    void anotherMethodOfTheBeanIsRetriedAsBefore() {
        application.run(context -> {
            assertThat(context.getBean(Service.class).unsplit(THREE, flaky)).isEqualTo(THREE);
            assertThat(flaky.attempts).containsExactly(1, 2, 3, 1, 2, 3);
        });
    }

    @Test
    void concurrencyLimitCountsSlices() {
        Peak peak = new Peak();
        CountDownLatch release = new CountDownLatch(1);
        application.run(context -> {
            CompletableFuture<Void> call = CompletableFuture.runAsync(
                    () -> context.getBean(Service.class).throttled(List.of(1, 2, 3, 4), peak, release));
            Apps.eventually(() -> {
                assertThat(context.getBean(Engine.class).activeThreads()).isEqualTo(4);
                assertThat(peak.now()).isEqualTo(2);
            });
            release.countDown();
            call.get();
            assertThat(peak.most()).isEqualTo(2);
        });
    }

    @Test
    void aRetryRepeatsAWholeTransactionAndNeverAPartOfOne() {
        application.run(context -> {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            context.getBean(Service.class).atomic(THREE, flaky, jdbc);
            assertThat(flaky.attempts).containsExactly(1, 2, 1, 2, 3);
            assertThat(Ledger.rows(context)).isEqualTo(THREE);

            Flaky again = new Flaky();
            context.getBean(Service.class).detached(THREE, again, jdbc);
            assertThat(again.attempts).containsExactly(1, 2, 2, 3);
            assertThat(Ledger.rows(context)).containsExactly(1, 1, 2, 2, 3, 3);
        });
    }

    @EnableAsync
    @EnableResilientMethods
    @EnableTransactionManagement
    static class Enabled {}

    /** Fails the first time that it is given a 2. */
    static class Flaky {
        final List<Integer> attempts = new CopyOnWriteArrayList<>();

        List<Integer> attempt(List<Integer> items) {
            attempts.addAll(items);
            if (items.contains(2) && Collections.frequency(attempts, 2) == 1) {
                throw new IllegalStateException("once");
            }
            return items;
        }
    }

    static class Service {
        @Retryable(delay = 1)
        @Limited(3)
        public List<Integer> retried(List<Integer> items, Flaky flaky) {
            return flaky.attempt(items);
        }

        @Async
        @Retryable(delay = 1)
        @Limited(3)
        public CompletableFuture<List<Integer>> inBackground(List<Integer> items, Flaky flaky) {
            return CompletableFuture.completedFuture(flaky.attempt(items));
        }

        @Retryable(delay = 1)
        public List<Integer> unsplit(List<Integer> items, Flaky flaky) {
            return flaky.attempt(items);
        }

        @ConcurrencyLimit(2)
        @Parallel
        public void throttled(List<Integer> items, Peak peak, CountDownLatch release) {
            peak.enter();
            Latches.await(release);
            peak.exit();
        }

        @Retryable(delay = 1)
        @Transactional
        @Series
        public void atomic(List<Integer> items, Flaky flaky, JdbcTemplate jdbc) {
            jdbc.update("insert into entry values (?)", items.get(0));
            flaky.attempt(items);
        }

        @Retryable(delay = 1)
        @Transactional
        @Series(transaction = TransactionPolicy.DETACH)
        public void detached(List<Integer> items, Flaky flaky, JdbcTemplate jdbc) {
            jdbc.update("insert into entry values (?)", items.get(0));
            flaky.attempt(items);
        }
    }
}
