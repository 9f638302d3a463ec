package dev.fanout.internal.executor;

import java.util.function.BooleanSupplier;

/**
 * Short busy waits. Parking a thread and waking it again takes longer than a small call does in all.
 *
 * <p>A spin is in vain if the slices are slow, or if the thread that it waits for needs the same processor, so it backs
 * off while it fails. Yielding instead would cost a whole time slice on a busy machine.
 */
public final class Spin {

    static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private static final long WAIT_NANOS = 50_000;
    private static final long CHECK_NANOS = 200;

    private final Backoff backoff = new Backoff();

    /** Returns when the condition holds, or after 50 microseconds, or at once while it backs off. */
    public void until(BooleanSupplier condition) {
        if (backoff.shouldTry()) {
            backoff.record(spin(condition, WAIT_NANOS));
        }
    }

    /** Waits 50 microseconds if contention shows within the next 200 nanoseconds. */
    public static void pauseIf(BooleanSupplier contended) {
        if (spin(contended, CHECK_NANOS)) {
            spin(() -> false, WAIT_NANOS);
        }
    }

    /** Returns whether the condition came to hold in time. */
    private static boolean spin(BooleanSupplier condition, long nanos) {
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
