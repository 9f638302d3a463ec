package dev.fanout.internal.context;

import dev.fanout.internal.engine.CallContext;

/** Captures a caller's context. */
@FunctionalInterface
public interface ContextCapture {

    /**
     * Captures this thread's context.
     *
     * @param threads the most threads that will run in the context at once
     * @param blocking whether the caller waits for the results
     */
    CallContext capture(int threads, boolean blocking);
}
