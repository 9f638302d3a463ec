package dev.fanout.internal.engine;

import dev.fanout.Outcome;

/** A listener that is given numbers of slices, in every state, instead of an event for each. A call has at most one. */
public interface SliceCounter {

    void count(Outcome.State state, long slices);
}
