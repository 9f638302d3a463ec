package dev.fanout.internal.call;

import dev.fanout.FanOutListener;

/** A listener of our own, for metrics and traces. The calls that it is told of are {@link CallStatus} objects. */
public interface EngineListener extends FanOutListener {

    /** Opens a scope around all the slices that one thread runs in a row, inside the caller's context. */
    default AutoCloseable openScope() {
        return () -> {};
    }

    /** A slice is about to run again, as a hedge or else as a retry. */
    default void sliceRepeated(boolean isHedge) {}
}
