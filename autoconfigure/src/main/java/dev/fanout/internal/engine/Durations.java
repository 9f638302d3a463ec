package dev.fanout.internal.engine;

import java.time.Duration;

/** Writes durations in messages as users write them in their settings. */
final class Durations {

    private Durations() {}

    static String format(Duration duration) {
        return duration.toNanosPart() == 0 ? duration.toSeconds() + "s" : duration.toMillis() + "ms";
    }
}
