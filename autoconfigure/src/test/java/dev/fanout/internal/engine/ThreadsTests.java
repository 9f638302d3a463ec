package dev.fanout.internal.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Background;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.test.util.ReflectionTestUtils;

/** The life of the engine's real threads: how they start, how they rest, and when they end. */
@Timeout(60)
class ThreadsTests {

    private static final Duration FOR_EVER = Duration.ofHours(1);

    private final Threads threads = new Threads(settings());

    @AfterEach
    void rest() throws InterruptedException {
        threads.rest(Duration.ZERO);
    }

    @Test
    void aThreadInheritsNothingFromItsCreator() throws Exception {
        CompletableFuture<Thread> started = new CompletableFuture<>();
        AtomicReference<ClassLoader> loader = new AtomicReference<>();
        Runnable worker = () -> {
            loader.set(Thread.currentThread().getContextClassLoader());
            started.complete(Thread.currentThread());
        };
        Thread creator = new Thread(() -> threads.startWorker(worker, started::completeExceptionally));
        creator.setDaemon(false);
        creator.setContextClassLoader(ClassLoader.getPlatformClassLoader());

        creator.start();

        assertThat(started.get().isDaemon()).isTrue();
        assertThat(started.get().getName()).isEqualTo("own-1");
        assertThat(loader).hasValue(Threads.class.getClassLoader());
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
        Threads exhausted = new Threads(settings(), task -> {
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
        Engine engine = new Engine(settings(), new Rig());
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
            LockSupport.unpark(worker);
            assertThat(idleWorkerOf(fanOut)).isSameAs(worker);

            worker.interrupt();

            eventually(() -> assertThat(worker.isAlive()).isFalse());
            assertThat(idleWorkerOf(fanOut)).isNotSameAs(worker);
        }
    }

    private static Thread idleWorkerOf(FanOut fanOut) {
        Thread worker =
                fanOut.parallel().map(upTo(1), item -> Thread.currentThread()).get(0);
        eventually(() -> assertThat(LockSupport.getBlocker(worker)).isInstanceOf(Dispatcher.class));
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

    private static ExecutorSettings settings() {
        return new ExecutorSettings(2, "own-", FOR_EVER, Duration.ZERO, false, false, null);
    }
}
