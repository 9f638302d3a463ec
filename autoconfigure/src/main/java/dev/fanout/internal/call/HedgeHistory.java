package dev.fanout.internal.call;

import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What one method's recent attempts say about when a slice is slow, and whether hedging it pays. */
public final class HedgeHistory {

    private static final int SAMPLES = 256;
    private static final int SAMPLES_PER_ESTIMATE = 16;

    /** Each slice earns one part of a hedge, so hedges stay under 5% of slices. */
    private static final int PARTS_PER_HEDGE = 21;

    private static final int MOST_SAVED_HEDGES = 20;
    private static final double WORTHWHILE_WIN_RATE = 0.2;
    private static final int WIN_RATE_WINDOW = 50;

    /** While hedges do not pay, one in this many still starts, to see whether that has changed. */
    private static final int PROBE_EVERY = 20;

    private final long[] recentNanos = new long[SAMPLES];
    private long samples;
    private int savedParts;
    private double winRate = 1;
    private int outcomes = 1;
    private int forgone;
    private volatile @Nullable Duration delay;

    /** Returns how long an attempt runs before it counts as slow, or null while too few have been seen. */
    @Nullable
    Duration delay() {
        return delay;
    }

    /** Takes the time of the attempt that gave a slice its result. */
    synchronized void sliceSucceeded(long nanos) {
        savedParts = Math.min(savedParts + 1, MOST_SAVED_HEDGES * PARTS_PER_HEDGE);
        recentNanos[(int) (samples++ % SAMPLES)] = nanos;
        if (samples % SAMPLES_PER_ESTIMATE == 0) {
            long[] sorted = Arrays.copyOf(recentNanos, (int) Math.min(samples, SAMPLES));
            Arrays.sort(sorted);
            long median = sorted[sorted.length / 2];
            delay = Duration.ofNanos(Math.max(median * 3 / 2, sorted[sorted.length * 95 / 100 - 1]));
        }
    }

    synchronized boolean canAfford() {
        return savedParts >= PARTS_PER_HEDGE;
    }

    /** Returns whether a hedge may start, and if so charges it. */
    synchronized boolean trySpend() {
        if (!canAfford() || (winRate < WORTHWHILE_WIN_RATE && ++forgone % PROBE_EVERY != 0)) {
            return false;
        }
        savedParts -= PARTS_PER_HEDGE;
        return true;
    }

    synchronized void hedgedSliceEnded(boolean hedgeWon) {
        outcomes = Math.min(outcomes + 1, WIN_RATE_WINDOW);
        winRate += ((hedgeWon ? 1 : 0) - winRate) / outcomes;
    }
}
