package dev.fanout.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A timer with no thread, whose tasks run when a test says so. */
public final class SteppedTimer extends ScheduledThreadPoolExecutor {

    private final List<Alarm> alarms = new ArrayList<>();

    public SteppedTimer() {
        super(0);
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        Alarm alarm = new Alarm(task, unit.toNanos(delay));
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

    public synchronized boolean isIdle() {
        return alarms.isEmpty();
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

        Alarm(Runnable task, long nanos) {
            super(task, null);
            this.task = task;
            this.nanos = nanos;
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
