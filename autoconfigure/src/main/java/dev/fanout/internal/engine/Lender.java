package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts workers on the user's executor, so that each is run or refused exactly once. An executor that drops a task
 * without a word would leave the {@link Dispatcher} counting on that worker for ever, and no start-up check can see
 * into every handler or wrapper.
 *
 * <p>So the oldest worker that has not started is submitted again. It may only be queued, which is why that happens for
 * one worker at a time, and ever more rarely. After shutdown the executor may be gone for good, and it is given up on.
 */
final class Lender {

    private static final long FIRST_PATIENCE_MILLIS = Duration.ofSeconds(1).toMillis();
    private static final long MOST_PATIENCE_MILLIS = Duration.ofSeconds(30).toMillis();

    private final Executor executor;
    private final Threads threads;

    /** Oldest first, each with whom to tell of a refusal. */
    @GuardedBy("this")
    private final Map<Runnable, Consumer<Throwable>> unstarted = new LinkedHashMap<>();

    /** For the oldest of them. */
    @GuardedBy("this")
    private @Nullable Future<?> alarm;

    @GuardedBy("this")
    private boolean resting;

    Lender(Executor executor, Threads threads) {
        this.executor = executor;
        this.threads = threads;
    }

    void start(Runnable worker, Consumer<Throwable> onRefusal) {
        try {
            expect(worker, onRefusal);
        } catch (OutOfMemoryError noTimerThread) {
            refuse(worker, noTimerThread);
            return;
        }
        Runnable task = () -> {
            if (claim(worker) != null) {
                worker.run();
            }
        };
        threads.submit(executor, task, refusal -> refuse(worker, refusal));
    }

    synchronized void rest() {
        resting = true;
        watchOldest(0);
    }

    synchronized void resume() {
        resting = false;
    }

    private synchronized void expect(Runnable worker, Consumer<Throwable> onRefusal) {
        unstarted.put(worker, onRefusal);
        if (alarm == null) {
            watchOldest(FIRST_PATIENCE_MILLIS);
        }
    }

    /** Settles the race between a worker's task, its repeats and its refusal: all but the first get null. */
    private synchronized @Nullable Consumer<Throwable> claim(Runnable worker) {
        boolean wasOldest = worker.equals(oldest());
        Consumer<Throwable> onRefusal = unstarted.remove(worker);
        if (wasOldest) {
            watchOldest(FIRST_PATIENCE_MILLIS);
        }
        return onRefusal;
    }

    private void refuse(Runnable worker, Throwable refusal) {
        Consumer<Throwable> onRefusal = claim(worker);
        if (onRefusal != null) {
            onRefusal.accept(refusal);
        }
    }

    private synchronized @Nullable Runnable oldest() {
        return unstarted.isEmpty() ? null : unstarted.keySet().iterator().next();
    }

    /** The old alarm goes last, as it keeps the timer's thread, and another might not be had. */
    @GuardedBy("this")
    private void watchOldest(long patience) {
        Future<?> old = alarm;
        Runnable watched = oldest();
        alarm = watched == null
                ? null
                : threads.timer().schedule(() -> overdue(watched, patience), patience, TimeUnit.MILLISECONDS);
        if (old != null) {
            old.cancel(false);
        }
    }

    private void overdue(Runnable watched, long patience) {
        List<Runnable> hopeless;
        synchronized (this) {
            if (!unstarted.containsKey(watched)) {
                return;
            }
            hopeless = resting ? List.copyOf(unstarted.keySet()) : List.of();
            watchOldest(Math.min(Math.max(2 * patience, FIRST_PATIENCE_MILLIS), MOST_PATIENCE_MILLIS));
        }
        hopeless.forEach(worker -> refuse(worker, new RejectedExecutionException("It ran no task after shutdown")));
        repeatOldest();
    }

    /** A repeat that is rejected changes nothing, as the first task may still run. */
    private void repeatOldest() {
        Runnable worker = oldest();
        if (worker == null) {
            return;
        }
        Runnable repeat = () -> {
            if (claim(worker) != null) {
                // The first task was probably dropped, and the next worker's with it.
                repeatOldest();
                worker.run();
            }
        };
        threads.submit(executor, repeat, refusal -> {});
    }
}
