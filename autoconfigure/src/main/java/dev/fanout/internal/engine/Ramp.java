package dev.fanout.internal.engine;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * How many threads may start the slices of a future or reactive call. Starting one normally takes no time, so a few
 * threads serve any limit; but a method may block before it returns its future, and its limit must still be reached.
 * So while the call wants more threads, the allowance grows whenever those that it has make no headway.
 */
final class Ramp {

    private static final int INITIAL_THREADS = 4;
    private static final long TICK_MILLIS = 2;

    /** A thread in a socket read looks as busy as one that is loading classes, so it takes longer to believe. */
    private static final int TICKS_BEFORE_GUESSING = 10;

    private final Call call;
    private final int maxThreads;
    private final ScheduledExecutorService timer;
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile int allowance;

    // Touched by one tick at a time.
    private long lastHeadway;
    private int slowTicks;

    Ramp(Call call, int maxThreads, ScheduledExecutorService timer) {
        this.call = call;
        this.maxThreads = maxThreads;
        this.timer = timer;
        this.allowance = Math.min(INITIAL_THREADS, maxThreads);
    }

    /** Returns how many of the {@code wanted} further threads the call may have. */
    int allow(int wanted, int threads) {
        int room = allowance - threads;
        if (wanted > 0 && room <= 0 && allowance < maxThreads && watching.compareAndSet(false, true)) {
            Future<?> unused = timer.schedule(this::tick, TICK_MILLIS, TimeUnit.MILLISECONDS);
        }
        return Math.min(wanted, room);
    }

    private void tick() {
        long headway = call.source.claimed();
        slowTicks = headway - lastHeadway < 4L * allowance ? slowTicks + 1 : 0;
        lastHeadway = headway;
        if (slowTicks > 0) {
            long parked = call.openSlots().stream().filter(Slot::isParked).count();
            long guess = slowTicks % TICKS_BEFORE_GUESSING == 0 ? allowance / 2 : 0;
            allowance = (int) Math.min(maxThreads, allowance + (2 * parked > allowance ? parked : guess));
        }
        watching.set(false);
        call.offer();
    }
}
