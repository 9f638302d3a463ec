package dev.fanout.engine;

import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;

class ShutdownTests {

    private final CountDownLatch release = new CountDownLatch(1);

    @Test
    void closingInMidCallLetsTheCallAndItsNestedCallsFinishAndLeavesNoThread() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        CountDownLatch running = new CountDownLatch(2);
        CountDownLatch nested = new CountDownLatch(2);
        app().run(context -> {
            Plan plan = context.getBean(FanOut.class).limited(2).timeout(Duration.ofMinutes(1));
            Background<?> caller = Background.start(() -> plan.map(upTo(6), item -> {
                running.countDown();
                await(release);
                if (item == 0) {
                    plan.forEach(upTo(2), inner -> meet(nested));
                }
                return item;
            }));
            await(running);
            Background<?> closer = Background.start(() -> {
                context.close();
                return "closed";
            });
            eventually(() -> assertThat(threadOf(plan)).isSameAs(Thread.currentThread()));
            assertThat(closer.isDone()).isFalse();
            release.countDown();
            assertThat(caller.result()).isEqualTo(upTo(6));
            assertThat(closer.result()).isEqualTo("closed");
        });
        assertNoThreadLeftSince(before);
    }

    @Test
    void callsThatOutlastTheShutdownTimeoutEndAsOnATimeout() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        CountDownLatch running = new CountDownLatch(4);
        FanOut.Task<Integer, Integer, InterruptedException> endless = item -> {
            running.countDown();
            return untilInterrupted();
        };
        app("fanout.executor.shutdown-timeout=50ms", "fanout.executor.max-threads=2")
                .run(context -> {
                    FanOut fanOut = context.getBean(FanOut.class);
                    CompletableFuture<?> pending = fanOut.series().mapAsync(upTo(2), item -> {
                        running.countDown();
                        return new CompletableFuture<>();
                    });
                    Background<?> series =
                            Background.start(() -> fanOut.series().map(upTo(2), endless));
                    eventually(() -> assertThat(running.getCount()).isEqualTo(2));
                    Background<?> limited =
                            Background.start(() -> fanOut.limited(2).map(upTo(3), endless));
                    await(running);
                    CompletableFuture<?> waiting =
                            fanOut.parallel().mapAsync(upTo(1), CompletableFuture::completedFuture);
                    context.close();
                    assertThat(limited.failure())
                            .isInstanceOf(FanOutTimeoutException.class)
                            .hasMessageContaining("shutdown timeout of 50ms");
                    assertThat(statesOf(limited.failure())).containsExactly(ABANDONED, ABANDONED, NOT_STARTED);
                    assertThat(statesOf(series.failure())).containsExactly(ABANDONED, NOT_STARTED);
                    assertThat(series.endedInterrupted()).isFalse();
                    assertThat(statesOf(catchThrowable(pending::join).getCause()))
                            .containsExactly(ABANDONED, NOT_STARTED);
                    // It either timed out with the others, or got a thread that they gave up.
                    eventually(() -> assertThat(waiting).isDone());
                });
        assertNoThreadLeftSince(before);
    }

    @Test
    void aSliceThatIgnoresInterruptsHangsNeitherItsCallerNorTheShutdown() {
        CountDownLatch running = new CountDownLatch(1);
        app("fanout.executor.shutdown-timeout=10ms").run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel();
            Background<Thread> caller = Background.start(() -> plan.first(upTo(1), item -> {
                running.countDown();
                awaitIgnoringInterrupts(release);
                return Thread.currentThread();
            }));
            await(running);
            context.close();
            assertThat(statesOf(caller.failure())).containsExactly(ABANDONED);
            release.countDown();
        });
    }

    @Test
    void laterCallsRunOnTheirCallersThread() {
        app().run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel();
            context.close();
            assertThat(threadOf(plan)).isSameAs(Thread.currentThread());
            assertThat(plan.mapAsync(upTo(3), item -> CompletableFuture.completedFuture(Thread.currentThread()))
                            .join())
                    .hasSize(3)
                    .containsOnly(Thread.currentThread());
        });
    }

    @Test
    void aBeanMayMakeItsFirstCallWhileItIsDestroyed() {
        List<Thread> threads = new CopyOnWriteArrayList<>();
        app().withBean(Writer.class)
                .withBean(Buffer.class)
                .run(context -> context.getBean(Buffer.class).flushedOn = threads);
        assertThat(threads).hasSize(2).containsOnly(Thread.currentThread());
    }

    @Test
    void aContextThatIsStartedAgainHasItsExecutorBack() {
        app().run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel();
            for (int restart = 0; restart < 3; restart++) {
                context.stop();
                assertThat(threadOf(plan)).isSameAs(Thread.currentThread());
                context.start();
                CountDownLatch all = new CountDownLatch(4);
                plan.forEach(upTo(4), item -> meet(all));
                assertThatThrownBy(() -> plan.timeout(Duration.ofMillis(10)).map(upTo(1), item -> untilInterrupted()))
                        .isInstanceOf(FanOutTimeoutException.class);
                Apps.assertIdle(context);
            }
        });
    }

    static class Writer {

        @Parallel
        List<Thread> write(List<Integer> items) {
            return List.of(Thread.currentThread());
        }
    }

    /** Is created before the starter's beans, as an application's own are, and so destroyed after them. */
    static class Buffer implements DisposableBean {

        private final Writer writer;
        List<Thread> flushedOn;

        Buffer(Writer writer) {
            this.writer = writer;
        }

        @Override
        public void destroy() {
            flushedOn.addAll(writer.write(upTo(2)));
        }
    }

    private static Thread threadOf(Plan plan) {
        return plan.map(upTo(1), item -> Thread.currentThread()).get(0);
    }

    private static void assertNoThreadLeftSince(Set<Thread> before) {
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .extracting(Thread::getName)
                .noneMatch(name -> name.regionMatches(true, 0, "fanout", 0, 6)));
    }
}
