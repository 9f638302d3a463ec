package dev.fanout.internal.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * A short busy wait, for one kind of event. Parking and being woken costs more than a small call does in all, but a
 * wait that ends in parking anyway is pure waste. So after a few misses in a row it is tried only now and then.
 */
final class Spin {

    static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private static final long NANOS = 50_000;
    private static final int MISSES_TOLERATED = 4;
    private static final int RETRY_EVERY = 32;

    private final AtomicBoolean taken = new AtomicBoolean();

    /** Only a hint, so threads may race on it. */
    private int misses;

    /** Says whether to call {@link #until} this time. */
    boolean isPromising() {
        if (misses < MISSES_TOLERATED) {
            return PROCESSORS > 1;
        }
        misses = misses < MISSES_TOLERATED + RETRY_EVERY ? misses + 1 : MISSES_TOLERATED - 1;
        return false;
    }

    /** Returns whether the condition came true in time. */
    boolean until(BooleanSupplier condition) {
        boolean met = until(condition, NANOS);
        if (!met) {
            misses++;
        } else if (misses != 0) {
            // Only then, as many threads may share this field's cache line.
            misses = 0;
        }
        return met;
    }

    /** For an event that one thread is enough to wait for. Returns false at once if another does, or it is unpromising. */
    boolean aloneUntil(BooleanSupplier condition) {
        if (!isPromising() || taken.getAndSet(true)) {
            return false;
        }
        boolean met = until(condition);
        taken.set(false);
        return met;
    }

    static boolean until(BooleanSupplier condition, long nanos) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start >= nanos) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }
}
