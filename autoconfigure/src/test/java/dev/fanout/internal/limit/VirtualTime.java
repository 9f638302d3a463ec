package dev.fanout.internal.limit;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A timer with no thread, and a clock that moves only when a test says so. */
final class VirtualTime extends ScheduledThreadPoolExecutor {

    private final Queue<Task> tasks = new PriorityQueue<>(
            Comparator.<Task>comparingLong(task -> task.dueAt).thenComparingLong(task -> task.number));

    /** Starts far from zero, as {@link System#nanoTime} does. */
    private volatile long now = -TimeUnit.DAYS.toNanos(1);

    private long scheduled;

    VirtualTime() {
        super(0);
    }

    long now() {
        return now;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable action, long delay, TimeUnit unit) {
        return add(unit.toNanos(delay), action);
    }

    void after(long nanos, Runnable action) {
        ScheduledFuture<?> unused = add(nanos, action);
    }

    private synchronized ScheduledFuture<?> add(long nanos, Runnable action) {
        Task task = new Task(action, now + nanos, scheduled++);
        tasks.add(task);
        return task;
    }

    /** Moves the clock on, and runs each task that falls due on the way at its time. */
    void advance(Duration time) {
        long end = now + time.toNanos();
        while (!isIdle() && tasks.element().dueAt <= end) {
            ringNext(0);
        }
        now = end;
    }

    /** Moves the clock past the earliest task's time, and runs it that late. */
    void ringNext(long latenessNanos) {
        if (!isIdle()) {
            Task task = tasks.remove();
            now = Math.max(now, task.dueAt + latenessNanos);
            task.action.run();
        }
    }

    boolean isIdle() {
        while (!tasks.isEmpty() && tasks.element().isCancelled()) {
            tasks.remove();
        }
        return tasks.isEmpty();
    }

    private final class Task extends FutureTask<Void> implements ScheduledFuture<Void> {

        final Runnable action;
        final long dueAt;
        final long number;

        Task(Runnable action, long dueAt, long number) {
            super(action, null);
            this.action = action;
            this.dueAt = dueAt;
            this.number = number;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(dueAt - now, TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
