package dev.fanout.internal.job;

import org.jspecify.annotations.Nullable;

/** A caller's thread-bound context, to be set once on each thread that runs slices of the call. */
@FunctionalInterface
public interface CallContext {

    CallContext NONE = Runnable::run;

    /**
     * Runs {@code slices} on this thread in the context, and leaves the thread as it was.
     *
     * @throws CallerBound instead of running them, if this thread turns out to lack some of the caller's state
     */
    void run(Runnable slices);

    /** Returns the state that no other thread can be given, if that was plain at the capture. */
    default @Nullable CallerBound callerBound() {
        return null;
    }

    /**
     * Called when the caller of a blocking call is about to get its outcome, or when a {@code Stream} result ends. What
     * it throws fails a call that would have succeeded. Slices that were abandoned may still be running.
     */
    default void finish() {}

    /** Returns the context that sets this one, and then {@code inner}. */
    default CallContext around(CallContext inner) {
        CallContext outer = this;
        return new CallContext() {
            @Override
            public void run(Runnable slices) {
                outer.run(() -> inner.run(slices));
            }

            @Override
            public @Nullable CallerBound callerBound() {
                return outer.callerBound();
            }

            @Override
            public void finish() {
                try {
                    inner.finish();
                } finally {
                    outer.finish();
                }
            }
        };
    }

    /** Returns the context of a call that has to stay on its caller's thread, and so needs nothing carried. */
    static CallContext onlyOnCaller(CallerBound reason) {
        return new CallContext() {
            @Override
            public void run(Runnable slices) {
                throw reason;
            }

            @Override
            public CallerBound callerBound() {
                return reason;
            }
        };
    }
}
