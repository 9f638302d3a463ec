package dev.fanout.internal.engine;

import java.util.function.BooleanSupplier;

/** A short busy wait. Parking and being woken costs more than a small call does in all. */
final class Spin {

    static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private static final long NANOS = PROCESSORS > 1 ? 20_000 : 0;

    private Spin() {}

    /** Returns whether the condition came true in time. */
    static boolean until(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start >= NANOS) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }
}
