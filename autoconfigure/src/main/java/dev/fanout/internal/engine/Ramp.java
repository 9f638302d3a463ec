package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.function.IntSupplier;

/**
 * How many threads may start the slices of a future or reactive call. Starting one normally takes no time, so a few
 * threads serve any limit; but a method may block before it returns its future, and its limit must still be reached.
 * So while the call wants more threads, the allowance grows whenever those that it has make no headway.
 */
final class Ramp {

    private static final int INITIAL_THREADS = 4;
    private static final Duration TICK = Duration.ofMillis(2);
    private static final long CLAIMS_PER_THREAD_AND_TICK = 4;

    /** A thread in a socket read looks as busy as one that is loading classes, so it takes longer to believe. */
    private static final int TICKS_BEFORE_GUESSING = 10;

    private final int maxThreads;
    private final Headway headway;
    private final IntSupplier parkedThreads;
    private volatile int allowance;

    /** Touched by one tick at a time. */
    private int slowTicks;

    Ramp(int maxThreads, Headway headway, IntSupplier parkedThreads) {
        this.maxThreads = maxThreads;
        this.headway = headway;
        this.parkedThreads = parkedThreads;
        this.allowance = Math.min(INITIAL_THREADS, maxThreads);
    }

    /** Returns how many of the {@code wanted} further threads the call may have. */
    int allow(int wanted, int threads) {
        int room = allowance - threads;
        if (room <= 0 && allowance < maxThreads) {
            headway.measure(TICK, this::judge);
        }
        return Math.min(wanted, room);
    }

    private void judge(long claims) {
        int allowed = allowance;
        slowTicks = claims < CLAIMS_PER_THREAD_AND_TICK * allowed ? slowTicks + 1 : 0;
        if (slowTicks > 0) {
            long parked = parkedThreads.getAsInt();
            long guess = slowTicks % TICKS_BEFORE_GUESSING == 0 ? allowed / 2 : 0;
            allowance = (int) Math.min(maxThreads, allowed + (2 * parked > allowed ? parked : guess));
        }
    }
}
