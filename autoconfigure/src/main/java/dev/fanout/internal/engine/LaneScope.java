package dev.fanout.internal.engine;

/**
 * A listener that is to be current on each thread that runs the call's slices, inside the caller's context. It hears of
 * the call's start and end, but not of each slice.
 */
public interface LaneScope {

    AutoCloseable open();
}
