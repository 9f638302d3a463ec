package dev.fanout.internal.executor;

import org.jspecify.annotations.Nullable;

/** A call, as the {@link FairExecutor} sees it. No method may block. */
public interface WorkSource {

    /** Returns how many more threads it could use now. It may overstate, and has no side effects. */
    int demand();

    /** Returns the number of its slices in flight. */
    int running();

    /** Returns the number of threads that work for it. */
    int threads();

    /** Returns how many calls enclose it. */
    int depth();

    /** Admits the current thread, or returns null if there is no demand after all. */
    @Nullable
    Stay join();

    /** Says that it has demand and no thread, and that the executor is full. It may be said more than once. */
    void starved();

    /** One thread's time with a source. */
    interface Stay {

        /** Runs slices until none is ready or another source needs the thread more. */
        void work();

        /** Follows {@link #work}, even if that throws. The thread counts as free by then, so this must not block. */
        void leave();
    }
}
