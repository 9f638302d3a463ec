package dev.fanout.internal.executor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

class EngineThreadsTests {

    private static final Duration HOUR = Duration.ofHours(1);
    private static final ExecutorSettings SETTINGS = new ExecutorSettings(1, "own-", HOUR, HOUR, false, false, null);

    @Test
    void aThreadKeepsNoClassLoaderOfItsCreatorsAndHasEndedOnceItIsReleased() throws InterruptedException {
        EngineThreads threads = new EngineThreads(SETTINGS);
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        Thread creator = new Thread(() -> threads.startOwn(() -> worker.complete(Thread.currentThread())));
        creator.setContextClassLoader(new ClassLoader() {});
        creator.start();
        assertThat(worker.join().getContextClassLoader()).isSameAs(EngineThreads.class.getClassLoader());

        threads.releaseThreads(HOUR);

        assertThat(worker.join().isAlive()).isFalse();
    }

    @Test
    void aCallbackRunsHereWhenTheSystemHasNoThreadLeft() {
        SteppedTimer timer = new SteppedTimer();
        Executor exhausted = _ -> {
            throw new OutOfMemoryError();
        };
        CompletableFuture<Thread> callback = new CompletableFuture<>();

        new EngineThreads(SETTINGS, timer::now, timer, exhausted)
                .callBackElsewhere(() -> callback.complete(Thread.currentThread()));

        assertThat(callback).isCompletedWithValue(Thread.currentThread());
    }
}
