package dev.fanout.internal.engine;

/** A caller's thread-bound context, to be set once per worker. */
@FunctionalInterface
public interface CallContext {

    CallContext NONE = Runnable::run;

    /** Runs {@code slices} on this thread in the context, and leaves the thread as it was. */
    void run(Runnable slices);
}
