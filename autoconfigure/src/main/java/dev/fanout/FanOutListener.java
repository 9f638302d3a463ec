package dev.fanout;

import org.jspecify.annotations.Nullable;

/**
 * A bean that hears of every call and slice. Slice events come from many threads at once, on the slices' own time, so
 * keep them short. What a listener throws is logged and never affects the call.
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
