package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs a task at the earliest of the times given to {@link #runBy}, with at most one entry in the timer. */
public final class Alarm {

    private final ScheduledExecutorService timer;
    private final LongSupplier clock;
    private final Runnable task;

    @GuardedBy("this")
    private @Nullable Future<?> pending;

    @GuardedBy("this")
    private long dueAt;

    public Alarm(ScheduledExecutorService timer, LongSupplier clock, Runnable task) {
        this.timer = timer;
        this.clock = clock;
        this.task = task;
    }

    public synchronized void runBy(long time) {
        if (pending == null || time - dueAt < 0) {
            cancel();
            dueAt = time;
            pending = timer.schedule(this::runNow, time - clock.getAsLong(), TimeUnit.NANOSECONDS);
        }
    }

    /** Runs the task now, in place of any later run. */
    void runNow() {
        cancel();
        task.run();
    }

    private synchronized void cancel() {
        if (pending != null) {
            pending.cancel(false);
            pending = null;
        }
    }
}
