package dev.fanout;

import org.jspecify.annotations.Nullable;

/**
 * A bean that hears of every call and slice. Events come from many threads at once, including the one that keeps all
 * timeouts, so a listener must not block. What it throws never affects the call, and is logged once for each call.
 *
 * <p>After a timeout, an event of a slice that was just starting or ending can follow {@link #callFinished}. A listener
 * may depend on any bean, but does not hear the calls that those beans make while they are being created.
 */
public interface FanOutListener {

    /** The call has begun; no slice has started yet. */
    default void callStarted(FanOutCall call) {}

    /** The slice whose first item is at {@code index} is about to run on this thread. */
    default void sliceStarted(FanOutCall call, long index) {}

    /** A slice that started has its outcome. */
    default void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {}

    /** The call has ended with its result, with {@code failure}, or with a {@code CancellationException}. */
    default void callFinished(FanOutCall call, @Nullable Throwable failure) {}
}
