package dev.fanout.internal.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Background;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.test.util.ReflectionTestUtils;

/** The life of the engine's real threads: how they start, how they rest, and when they end. */
@Timeout(60)
class ThreadsTests {

    private static final Duration FOR_EVER = Duration.ofHours(1);

    private final Threads threads = new Threads(settings(false));

    @AfterEach
    void rest() throws InterruptedException {
        threads.rest(Duration.ZERO);
    }

    @Test
    @SuppressWarnings("ThreadPriorityCheck") // Stands for a creator with a priority of its own.
    void aThreadKeepsNothingThatItInherited() throws Exception {
        Threads inheriting = new Threads(settings(false), task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(false);
            thread.setPriority(Thread.MIN_PRIORITY);
            thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
            return thread;
        });
        CompletableFuture<List<Object>> traits = new CompletableFuture<>();

        inheriting.startWorker(
                () -> {
                    Thread own = Thread.currentThread();
                    traits.complete(
                            List.of(own.getName(), own.isDaemon(), own.getPriority(), own.getContextClassLoader()));
                },
                traits::completeExceptionally);

        assertThat(traits.get()).containsExactly("own-1", true, Thread.NORM_PRIORITY, Threads.class.getClassLoader());
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aStandInIsVirtualWhereTheWorkersAre() throws Exception {
        CompletableFuture<Thread> started = new CompletableFuture<>();

        new Threads(settings(ExecutorSettings.supportsVirtualThreads()))
                .startStandIn(() -> started.complete(Thread.currentThread()), started::completeExceptionally);

        assertThat(started.get().getClass().getSimpleName()).isEqualTo("VirtualThread");
    }

    @Test
    void theSeventeenthNestedCallBackMovesToAnotherThread() throws Exception {
        for (int round = 0; round < 2; round++) {
            assertThat(threadOfCallBack(16).get()).isSameAs(Thread.currentThread());
            assertThat(threadOfCallBack(17).get().getName()).startsWith("FanoutCourier-");
        }
    }

    @Test
    void aCallBackThatCanGetNoThreadRunsWhereItIs() {
        Threads exhausted = new Threads(settings(false), task -> {
            throw new OutOfMemoryError("unable to create native thread");
        });
        CompletableFuture<Thread> ran = new CompletableFuture<>();

        callBack(exhausted, 17, ran);

        assertThat(ran).isCompletedWithValue(Thread.currentThread());
    }

    @Test
    void aCancelledTimeoutIsNotKeptUntilItsTime() {
        threads.timer().schedule(() -> {}, 1, TimeUnit.HOURS).cancel(false);

        assertThat(((ScheduledThreadPoolExecutor) threads.timer()).getQueue()).isEmpty();
    }

    @Test
    void helpersEndWhenIdleAndSoonerWhileTheEngineRests() {
        Engine engine = new Engine(settings(false), new Rig());
        ThreadPoolExecutor timer = (ThreadPoolExecutor) engine.timer();
        assertThat(timer.allowsCoreThreadTimeOut()).isTrue();
        assertThat(timer.getKeepAliveTime(TimeUnit.SECONDS)).isEqualTo(30);

        engine.close();
        assertThat(timer.getKeepAliveTime(TimeUnit.SECONDS)).isZero();
        engine.resume();

        assertThat(timer.getKeepAliveTime(TimeUnit.SECONDS)).isEqualTo(30);
    }

    @Test
    void restingWaitsForEveryOtherThreadAsLongAsItsPatienceLasts() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(2);
        CountDownLatch release = new CountDownLatch(1);
        threads.startWorker(
                () -> {
                    started.countDown();
                    await(release);
                },
                refusal -> {});
        threads.startWorker(started::countDown, refusal -> {});
        await(started);
        threads.rest(Duration.ofMillis(1));
        Background<?> resting = Background.start(() -> {
            threads.rest(FOR_EVER);
            return null;
        });
        resting.awaitParked();

        release.countDown();

        resting.result();
    }

    @Test
    void anIdleWorkerIsCalledBackAndEndsWhenItIsInterrupted() {
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().maxThreads(1).keepAlive(FOR_EVER).build()) {
            fanOut.close();
            ((Engine) ReflectionTestUtils.getField(fanOut, "engine")).resume();
            Thread worker = idleWorkerOf(fanOut);
            assertThat(idleWorkerOf(fanOut)).isSameAs(worker);

            worker.interrupt();

            eventually(() -> assertThat(worker.isAlive()).isFalse());
            assertThat(idleWorkerOf(fanOut)).isNotSameAs(worker);
        }
    }

    @Test
    void anIdleWorkerEndsAtShutdown() {
        Thread worker;
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().keepAlive(FOR_EVER).build()) {
            worker = idleWorkerOf(fanOut);
        }

        eventually(() -> assertThat(worker.isAlive()).isFalse());
    }

    @Test
    void anIdleWorkerStaysThroughAWakeUpThatIsNoCall() {
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder()
                .keepAlive(Duration.ofSeconds(40))
                .maxThreads(1)
                .build()) {
            Thread worker = idleWorkerOf(fanOut);
            long waits = waitsOf(worker);

            LockSupport.unpark(worker);

            eventually(() -> assertThat(waitsOf(worker)).isGreaterThan(waits));
            assertThat(idleWorkerOf(fanOut)).isSameAs(worker);
        }
    }

    @SuppressWarnings("deprecation") // Its successor needs Java 19.
    private static long waitsOf(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).getWaitedCount();
    }

    private static Thread idleWorkerOf(FanOut fanOut) {
        Thread worker =
                fanOut.parallel().map(upTo(1), item -> Thread.currentThread()).get(0);
        eventually(() -> {
            assertThat(LockSupport.getBlocker(worker)).isInstanceOf(Dispatcher.class);
            assertThat(worker.getState()).isEqualTo(Thread.State.TIMED_WAITING);
        });
        return worker;
    }

    private CompletableFuture<Thread> threadOfCallBack(int depth) {
        CompletableFuture<Thread> ran = new CompletableFuture<>();
        callBack(threads, depth, ran);
        return ran;
    }

    private static void callBack(Threads threads, int depth, CompletableFuture<Thread> ran) {
        if (depth == 0) {
            ran.complete(Thread.currentThread());
        } else {
            threads.callBack(() -> callBack(threads, depth - 1, ran));
        }
    }

    private static ExecutorSettings settings(boolean virtual) {
        return new ExecutorSettings(2, "own-", FOR_EVER, Duration.ZERO, virtual, false, null);
    }
}
