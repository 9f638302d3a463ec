package dev.fanout.internal.executor;

import java.util.function.BooleanSupplier;

/** Short busy waits. Parking a thread and waking it again takes longer than a small call does in all. */
public final class Spin {

    static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private static final long WAIT_NANOS = 50_000;
    private static final long CHECK_NANOS = 200;

    private Spin() {}

    /** Returns when the condition holds, or after 50 microseconds. */
    public static void until(BooleanSupplier condition) {
        spin(condition, WAIT_NANOS);
    }

    /** Waits 50 microseconds if contention shows within the next 200 nanoseconds. */
    public static void backOffIf(BooleanSupplier contended) {
        spin(contended, CHECK_NANOS);
        if (contended.getAsBoolean()) {
            until(() -> false);
        }
    }

    private static void spin(BooleanSupplier condition, long nanos) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean() && System.nanoTime() - start < nanos) {
            Thread.onSpinWait();
        }
    }
}
