package dev.fanout.internal.engine;

import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.test.util.ReflectionTestUtils;

/** An engine's threads, replaced by queues of the tasks that it asked threads for. */
final class SteppedThreads {

    final SteppedTimer timer = new SteppedTimer();
    final Queue<Runnable> workers = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> standIns = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> reporters = new ConcurrentLinkedQueue<>();

    /** Takes each worker that is asked for. */
    volatile Consumer<Runnable> onWorker = workers::add;

    /** Whether a request for a worker or a stand-in fails. */
    volatile boolean refusing;

    private final ExecutorSettings settings;

    SteppedThreads(int maxThreads, boolean borrowed, Duration shutdownTimeout) {
        Executor pool = borrowed ? worker -> request(onWorker, worker) : null;
        settings = new ExecutorSettings(maxThreads, "stepped-", Duration.ZERO, shutdownTimeout, false, false, pool);
    }

    Engine engine(Surroundings surroundings) {
        // One stands for all, as making a thread is slow and Lincheck would trace it.
        Thread neverStarted = new Thread() {
            @Override
            public void start() {}
        };
        ThreadFactory queueing = worker -> {
            request(onWorker, worker);
            return neverStarted;
        };
        Threads threads = new Threads(settings);
        ReflectionTestUtils.setField(threads, "timer", timer);
        ReflectionTestUtils.setField(threads, "workers", queueing);
        ReflectionTestUtils.setField(threads, "standIns", pool(standIn -> request(standIns::add, standIn)));
        ReflectionTestUtils.setField(threads, "reporters", pool(reporters::add));
        ReflectionTestUtils.setField(threads, "submitter", pool(Runnable::run));
        return new Engine(settings, surroundings, threads, timer::currentTimeNanos);
    }

    private void request(Consumer<Runnable> taker, Runnable task) {
        if (refusing) {
            throw new RejectedExecutionException();
        }
        taker.accept(task);
    }

    private static ThreadPoolExecutor pool(Executor executor) {
        return new ThreadPoolExecutor(1, 1, 1, TimeUnit.SECONDS, new SynchronousQueue<>()) {
            @Override
            public void execute(Runnable task) {
                executor.execute(task);
            }
        };
    }
}
