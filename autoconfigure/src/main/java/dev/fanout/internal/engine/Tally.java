package dev.fanout.internal.engine;

import dev.fanout.Outcome;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/** Counts slices by state. */
final class Tally {

    private static final Outcome.State[] STATES = Outcome.State.values();

    private final long[] counts = new long[STATES.length];

    @SuppressWarnings("EnumOrdinal")
    void add(Outcome.State state) {
        counts[state.ordinal()]++;
    }

    Tally copy() {
        Tally copy = new Tally();
        System.arraycopy(counts, 0, copy.counts, 0, counts.length);
        return copy;
    }

    Map<Outcome.State, Long> counts() {
        Map<Outcome.State, Long> byState = new EnumMap<>(Outcome.State.class);
        for (int i = 0; i < counts.length; i++) {
            if (counts[i] > 0) {
                byState.put(STATES[i], counts[i]);
            }
        }
        return Collections.unmodifiableMap(byState);
    }
}
