package dev.fanout.internal.engine;

/** Whose thread runs a call's slices. */
enum Placement {
    /** The executor's. */
    EXECUTOR,
    /** The caller's, which waits for the call. */
    CALLER,
    /** Whichever thread makes a slice ready: for reactive calls that can use neither the executor nor a wait. */
    SIGNALLER;

    boolean onExecutor() {
        return this == EXECUTOR;
    }
}
