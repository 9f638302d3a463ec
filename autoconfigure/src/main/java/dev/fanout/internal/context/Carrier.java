package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;

/** Takes one kind of thread-bound state from a caller to a worker. */
interface Carrier<V> {

    /** Reads the caller's state. {@code blocking} says whether the caller waits for the results. */
    @Nullable
    V capture(boolean blocking);

    /** Makes {@code value} this thread's state, or clears it for null. If this throws, the state is as it was. */
    Undo install(@Nullable V value);

    /** Gives a thread back the state that it had, whatever has been set on it since. */
    @FunctionalInterface
    interface Undo extends AutoCloseable {

        Undo NOTHING = () -> {};

        @Override
        void close();
    }
}
