package dev.fanout.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A timer with no thread, and a clock that stands still. Its tasks run when a test says so. */
public final class SteppedTimer extends ScheduledThreadPoolExecutor {

    private final List<Alarm> alarms = new ArrayList<>();

    /** Starts far from zero, as {@link System#nanoTime} does. */
    private volatile long now = TimeUnit.DAYS.toNanos(1);

    public SteppedTimer() {
        super(0);
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        Alarm alarm = new Alarm(task, unit.toNanos(delay), now + unit.toNanos(delay));
        alarms.add(alarm);
        return alarm;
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
            ring(next);
        }
        now = end;
    }

    /** Returns the delays of the tasks that are still to run. */
    public synchronized List<Duration> pending() {
        return alarms.stream()
                .filter(alarm -> !alarm.isCancelled())
                .map(alarm -> Duration.ofNanos(alarm.nanos))
                .toList();
    }

    public long now() {
        return now;
    }

    private void ring(Alarm alarm) {
        synchronized (this) {
            alarms.remove(alarm);
        }
        now = Math.max(now, alarm.dueAt);
        alarm.task.run();
    }

    private synchronized Alarm earliest() {
        alarms.removeIf(Alarm::isCancelled);
        return alarms.stream()
                .min(Comparator.comparingLong(alarm -> alarm.dueAt))
                .orElse(null);
    }

    private synchronized Alarm take(long nanos) {
        for (int i = 0; i < alarms.size(); i++) {
            if (alarms.get(i).nanos == nanos) {
                return alarms.remove(i);
            }
        }
        return null;
    }

    private static final class Alarm extends FutureTask<Void> implements ScheduledFuture<Void> {

        final Runnable task;
        final long nanos;
        final long dueAt;

        Alarm(Runnable task, long nanos, long dueAt) {
            super(task, null);
            this.task = task;
            this.nanos = nanos;
            this.dueAt = dueAt;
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
