package dev.fanout.internal.engine;

/** Finds threads for one call. */
interface Driver {

    /** Says that the call's {@link Crew#demand()} may have changed. Never called under a lock. */
    void offer();

    /** Whether a thread should leave the call before its next slice. */
    boolean shouldYield();
}
