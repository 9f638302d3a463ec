package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The user's executor, made to run once each worker that it accepts. One that drops a task without a word would leave
 * the {@link Dispatcher} counting on that worker for ever, and no start-up check can see into every handler or wrapper.
 *
 * <p>So the oldest worker that has not started is handed in again. It may only be queued, which is why that happens
 * for one worker at a time, and ever more rarely.
 */
final class Lender implements Executor {

    private static final long FIRST_PATIENCE_MILLIS = Duration.ofSeconds(1).toMillis();
    private static final long MOST_PATIENCE_MILLIS = Duration.ofSeconds(30).toMillis();

    private final Executor executor;
    private final Threads threads;

    @GuardedBy("this")
    private final Set<Runnable> unstarted = new LinkedHashSet<>();

    /** For the oldest of them. */
    @GuardedBy("this")
    private @Nullable Future<?> alarm;

    Lender(Executor executor, Threads threads) {
        this.executor = executor;
        this.threads = threads;
    }

    @Override
    public void execute(Runnable worker) {
        try {
            expect(worker);
            executor.execute(() -> {
                if (take(worker)) {
                    worker.run();
                }
            });
        } catch (RuntimeException | OutOfMemoryError refusal) {
            if (take(worker)) {
                throw refusal;
            }
        }
    }

    private synchronized void expect(Runnable worker) {
        unstarted.add(worker);
        startWatching();
    }

    private synchronized boolean take(Runnable worker) {
        boolean wasWatched = alarm != null && worker.equals(oldest());
        boolean taken = unstarted.remove(worker);
        if (wasWatched) {
            stopWatching();
            startWatching();
        }
        return taken;
    }

    private synchronized @Nullable Runnable oldest() {
        return unstarted.isEmpty() ? null : unstarted.iterator().next();
    }

    synchronized void startWatching() {
        if (alarm == null) {
            watch(FIRST_PATIENCE_MILLIS);
        }
    }

    /** Lets the timer's thread end, though an executor that has been shut down may never run what it had queued. */
    synchronized void stopWatching() {
        if (alarm != null) {
            alarm.cancel(false);
            alarm = null;
        }
    }

    @GuardedBy("this")
    private void watch(long patience) {
        Runnable watched = oldest();
        alarm = watched == null
                ? null
                : threads.timer().schedule(() -> check(watched, patience), patience, TimeUnit.MILLISECONDS);
    }

    private void check(Runnable watched, long patience) {
        synchronized (this) {
            if (alarm == null || !unstarted.contains(watched)) {
                return;
            }
            watch(Math.min(patience * 2, MOST_PATIENCE_MILLIS));
        }
        repeatOldest();
    }

    /** A refusal changes nothing, as the first task may still run. If the repeat wins, more were likely dropped. */
    private void repeatOldest() {
        Runnable worker = oldest();
        if (worker != null) {
            Runnable repeat = () -> {
                if (take(worker)) {
                    repeatOldest();
                    worker.run();
                }
            };
            threads.submit(executor, repeat, refusal -> {});
        }
    }
}
