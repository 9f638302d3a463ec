package dev.fanout.internal.redis;

import dev.fanout.internal.limit.Rate;

/** A rate as Redisson's limiter takes it: so many starts in any window of whole milliseconds. */
record Window(long starts, long millis) {

    private static final long MIN_MILLIS = 10;

    /** The limiter lets a window's starts go at once, so this is the shortest that rounding costs at most 1%. */
    static Window of(Rate rate) {
        long period = rate.period().toMillis();
        for (long starts = Math.max(1, rate.starts() * MIN_MILLIS / period); ; starts++) {
            long millis = (starts * period + rate.starts() - 1) / rate.starts();
            if (millis >= MIN_MILLIS && 100 * starts * period >= 99 * millis * rate.starts()) {
                return new Window(starts, millis);
            }
        }
    }
}
