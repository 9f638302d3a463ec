package dev.fanout.demo.race;

import dev.fanout.FanOutCall;
import java.util.Locale;

/** The three ways to fan out. */
public enum Mode {
    SERIES,
    PARALLEL,
    LIMITED;

    static Mode of(FanOutCall call) {
        return valueOf(call.mode().toUpperCase(Locale.ROOT));
    }
}
