package dev.fanout.testing;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A timer with no thread, and a clock that stands still. Its tasks run when a test says so. */
public final class SteppedTimer extends ScheduledThreadPoolExecutor {

    private static final Comparator<Alarm> OLDEST_FIRST = Comparator.comparingLong(alarm -> alarm.number);

    private final Queue<Alarm> alarms = new PriorityQueue<>(
            Comparator.<Alarm>comparingLong(alarm -> alarm.dueAt).thenComparing(OLDEST_FIRST));

    private long scheduled;

    /** Starts far below zero, as {@link System#nanoTime} may. */
    private volatile long now = -TimeUnit.DAYS.toNanos(1);

    public SteppedTimer() {
        super(0);
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        Alarm alarm = new Alarm(task, unit.toNanos(delay), now + unit.toNanos(delay), scheduled++);
        alarms.add(alarm);
        return alarm;
    }

    public void after(long nanos, Runnable task) {
        var _ = schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    /** Runs the oldest task that was scheduled with this delay, if there is one and it is not cancelled. */
    public void fire(Duration delay) {
        Alarm alarm = take(delay.toNanos());
        if (alarm != null && !alarm.isCancelled()) {
            alarm.task.run();
        }
    }

    /** Moves the clock on, and runs each task that falls due on the way at its time. */
    public void advance(Duration time) {
        long end = now + time.toNanos();
        for (Alarm next = earliest(); next != null && next.dueAt <= end; next = earliest()) {
            ring(next, 0);
        }
        now = end;
    }

    /** Moves the clock past the earliest task's time, and runs it that late. */
    public void ringNext(long latenessNanos) {
        Alarm next = earliest();
        if (next != null) {
            ring(next, latenessNanos);
        }
    }

    public boolean isIdle() {
        return earliest() == null;
    }

    /** Returns the delays of the tasks that are still to run. */
    public synchronized List<Duration> pending() {
        return alarms.stream()
                .filter(alarm -> !alarm.isCancelled())
                .sorted(OLDEST_FIRST)
                .map(alarm -> Duration.ofNanos(alarm.nanos))
                .toList();
    }

    public long now() {
        return now;
    }

    private void ring(Alarm alarm, long latenessNanos) {
        synchronized (this) {
            alarms.remove(alarm);
        }
        now = Math.max(now, alarm.dueAt + latenessNanos);
        alarm.task.run();
    }

    private synchronized Alarm earliest() {
        while (!alarms.isEmpty() && alarms.element().isCancelled()) {
            alarms.remove();
        }
        return alarms.peek();
    }

    private synchronized Alarm take(long nanos) {
        Alarm oldest = alarms.stream()
                .filter(alarm -> alarm.nanos == nanos)
                .min(OLDEST_FIRST)
                .orElse(null);
        alarms.remove(oldest);
        return oldest;
    }

    private static final class Alarm extends FutureTask<Void> implements ScheduledFuture<Void> {

        final Runnable task;
        final long nanos;
        final long dueAt;
        final long number;

        Alarm(Runnable task, long nanos, long dueAt, long number) {
            super(task, null);
            this.task = task;
            this.nanos = nanos;
            this.dueAt = dueAt;
            this.number = number;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(nanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(nanos, other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
