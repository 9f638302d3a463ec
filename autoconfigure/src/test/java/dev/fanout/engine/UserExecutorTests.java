package dev.fanout.engine;

import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Outcome;
import dev.fanout.testing.Peak;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

class UserExecutorTests {

    /** What a pool of two threads does with a third task. */
    enum Pool {
        QUEUEING,
        REJECTING,
        CALLER_RUNS;

        ThreadPoolExecutor create() {
            return new ThreadPoolExecutor(
                    2,
                    2,
                    1,
                    TimeUnit.MINUTES,
                    this == QUEUEING ? new LinkedBlockingQueue<>() : new SynchronousQueue<>(),
                    new CustomizableThreadFactory("mine-"),
                    this == CALLER_RUNS
                            ? new ThreadPoolExecutor.CallerRunsPolicy()
                            : new ThreadPoolExecutor.AbortPolicy());
        }
    }

    private final CountDownLatch release = new CountDownLatch(1);

    @ParameterizedTest
    @EnumSource
    void slicesRunOnThePoolsThreadsAndNeverOnTheCallers(Pool pool) {
        CountDownLatch both = new CountDownLatch(2);
        in(using(pool.create()), (fanOut, engine) -> {
            List<Thread> threads = fanOut.limited(8).map(upTo(200), item -> {
                if (Thread.currentThread().getName().startsWith("mine-")) {
                    both.countDown();
                }
                await(both);
                return Thread.currentThread();
            });
            assertThat(threads).hasSize(200).doesNotContain(Thread.currentThread());
            assertThat(threads)
                    .extracting(Thread::getName)
                    .contains("mine-1", "mine-2")
                    .noneMatch(name -> name.startsWith("fanout-"));
        });
    }

    @ParameterizedTest
    @EnumSource
    void callsThatWantMoreThreadsThanThePoolHasAllFinish(Pool pool) {
        in(using(pool.create()), (fanOut, engine) -> {
            for (int call = 0; call < 50; call++) {
                assertThat(fanOut.parallel().map(upTo(20), item -> item)).isEqualTo(upTo(20));
                assertThat(fanOut.parallel()
                                .mapAsync(
                                        upTo(20), item -> CompletableFuture.supplyAsync(() -> item, Fixtures.ELSEWHERE))
                                .join())
                        .isEqualTo(upTo(20));
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void nestedCallsFinishThoughThePoolIsFullOfTheirParents(Pool pool) {
        in(using(pool.create()), (fanOut, engine) -> {
            for (NestingTests.Nesting nesting : NestingTests.Nesting.values()) {
                assertThat(nesting.leaves(fanOut.parallel(), 3, 3, () -> 1)).isEqualTo(27);
            }
        });
    }

    @Test
    void maxThreadsBoundsWhatThePoolIsAskedFor() {
        Peak peak = new Peak();
        CountDownLatch three = new CountDownLatch(3);
        in(
                using(Executors.newCachedThreadPool()).withPropertyValues("fanout.executor.max-threads=3"),
                (fanOut, engine) -> fanOut.limited(8).forEach(upTo(100), item -> {
                    peak.enter();
                    meet(three);
                    peak.exit();
                }));
        assertThat(peak.most()).isEqualTo(3);
    }

    @ParameterizedTest
    @EnumSource
    void callsGoOnWhileThePoolIsFullOfOtherTasks(Pool kind) {
        ThreadPoolExecutor pool = kind.create();
        in(using(pool), (fanOut, engine) -> {
            occupy(pool);

            assertThat(fanOut.parallel().map(upTo(2), item -> Thread.currentThread()))
                    .containsOnly(Thread.currentThread());
            assertThat(fanOut.parallel().timeout(Duration.ofMinutes(1)).map(upTo(2), item -> item))
                    .isEqualTo(upTo(2));
            assertThat(fanOut.parallel().mapAsync(upTo(2), CompletableFuture::completedFuture))
                    .succeedsWithin(Duration.ofSeconds(30))
                    .isEqualTo(upTo(2));
            release.countDown();
        });
    }

    @Test
    void thePoolGetsItsThreadsBackWithNoInterrupt() {
        Queue<Boolean> interruptedAfterwards = new ConcurrentLinkedQueue<>();
        Peak lent = new Peak();
        Executor watchful = task -> {
            lent.enter();
            Fixtures.ELSEWHERE.execute(() -> {
                task.run();
                interruptedAfterwards.add(Thread.interrupted());
                lent.exit();
            });
        };
        in(using(watchful), (fanOut, engine) -> {
            assertThat(fanOut.parallel().sliceTimeout(Duration.ofMillis(20)).settle(upTo(2), item -> {
                        await(release);
                        return item;
                    }))
                    .extracting(Outcome::state)
                    .containsOnly(FAILED);
            eventually(() -> assertThat(lent.now()).isZero());
            assertThat(interruptedAfterwards).containsOnly(false);
        });
    }

    private void occupy(ThreadPoolExecutor pool) {
        pool.execute(() -> awaitIgnoringInterrupts(release));
        pool.execute(() -> awaitIgnoringInterrupts(release));
    }

    private static ApplicationContextRunner using(Executor pool) {
        return app("fanout.executor.bean-name=mine")
                .withBean(
                        "mine",
                        Executor.class,
                        () -> pool,
                        definition -> definition.setDestroyMethodName(
                                pool instanceof ThreadPoolExecutor ? "shutdown" : null));
    }
}
