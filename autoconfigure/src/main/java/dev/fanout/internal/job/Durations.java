package dev.fanout.internal.job;

import java.time.Duration;

/** Writes durations in messages as users write them in their settings. */
public final class Durations {

    private Durations() {}

    public static String format(Duration duration) {
        return duration.toNanosPart() == 0 ? duration.toSeconds() + "s" : duration.toMillis() + "ms";
    }
}
