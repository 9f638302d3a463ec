package dev.fanout.internal.engine;

/** A listener that is to be current on each thread that runs the call's slices, inside the caller's context. */
public interface LaneScope {

    AutoCloseable open();
}
