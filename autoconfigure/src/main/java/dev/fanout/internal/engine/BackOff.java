package dev.fanout.internal.engine;

import java.util.function.LongSupplier;

/**
 * Two threads that claim by turns spend longer passing cache lines than one takes to run a very quick slice. So the
 * loser of a collision keeps off the counter for as long as the others, without it, are that quick.
 */
final class BackOff {

    private static final long CONTENDED_CLAIM_NANOS = 125;
    private static final long FIRST_PAUSE_NANOS = 500;
    private static final long LONGEST_PAUSE_NANOS = 16_000;

    private BackOff() {}

    /** {@code unclaimed} falls by one with each claim that another thread makes. */
    static void whileOthersAreQuick(LongSupplier unclaimed) {
        long before = unclaimed.getAsLong();
        for (long pause = FIRST_PAUSE_NANOS; before > 0; pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            Spin.until(() -> false, pause);
            long after = unclaimed.getAsLong();
            if ((before - after) * CONTENDED_CLAIM_NANOS < pause) {
                return;
            }
            before = after;
        }
    }
}
