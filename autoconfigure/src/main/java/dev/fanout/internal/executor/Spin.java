package dev.fanout.internal.executor;

import java.util.function.BooleanSupplier;

/** A short busy wait. Parking a thread and waking it again takes longer than a small call does in all. */
public final class Spin {

    static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private static final long NANOS = 50_000;

    private Spin() {}

    /** Returns when the condition holds, or after 50 microseconds. */
    public static void until(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean() && System.nanoTime() - start < NANOS) {
            Thread.onSpinWait();
        }
    }
}
