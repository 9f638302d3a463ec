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
import org.springframework.test.util.ReflectionTestUtils;

/** An engine's threads, replaced by queues of the tasks that it asked threads for. */
final class SteppedThreads {

    final SteppedTimer timer = new SteppedTimer();
    final Queue<Runnable> workers = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> standIns = new ConcurrentLinkedQueue<>();
    final Queue<Runnable> reporters = new ConcurrentLinkedQueue<>();

    /** Whether a request for a worker or a stand-in fails. */
    volatile boolean refusing;

    private final ExecutorSettings settings;

    SteppedThreads(int maxThreads, boolean borrowed) {
        Executor pool = borrowed ? worker -> enqueue(workers, worker) : null;
        settings = new ExecutorSettings(maxThreads, "stepped-", Duration.ZERO, Duration.ZERO, false, false, pool);
    }

    Engine engine(Surroundings surroundings) {
        // One stands for all, as making a thread is slow and Lincheck would trace it.
        Thread neverStarted = new Thread() {
            @Override
            public void start() {}
        };
        ThreadFactory queueing = worker -> {
            enqueue(workers, worker);
            return neverStarted;
        };
        Threads threads = new Threads(settings);
        ReflectionTestUtils.setField(threads, "timer", timer);
        ReflectionTestUtils.setField(threads, "workers", queueing);
        ReflectionTestUtils.setField(threads, "standIns", pool(standIn -> enqueue(standIns, standIn)));
        ReflectionTestUtils.setField(threads, "reporters", pool(reporters::add));
        ReflectionTestUtils.setField(threads, "submitter", pool(Runnable::run));
        return new Engine(settings, surroundings, threads);
    }

    private void enqueue(Queue<Runnable> queue, Runnable task) {
        if (refusing) {
            throw new RejectedExecutionException();
        }
        queue.add(task);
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
