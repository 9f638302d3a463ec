package dev.fanout.internal.aop;

import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.Joiner;
import org.jspecify.annotations.Nullable;

/**
 * Everything about one fanned-out method that can be known before it is called.
 *
 * @param weight the expression that the batching weighs items by
 * @param merger the one that the declaration names
 * @param joiner null for a method with a {@link dev.fanout.Previous} parameter, whose calls each have their own
 */
public record MethodPlan(
        CallName name,
        CallSettings settings,
        Batching batching,
        @Nullable String weight,
        @Nullable Class<?> merger,
        Splitter splitter,
        Splitter.Repeats repeats,
        ResultAdapter adapter,
        @Nullable Joiner joiner,
        boolean mayThrowInterrupted) {

    /** Whether the caller's thread waits in the call until every slice has ended. */
    boolean blocks() {
        return adapter == ResultAdapter.VALUE;
    }

    /** Whether the slices run only once something subscribes to the result. */
    boolean isSubscribedTo() {
        return adapter.completion() == Job.Completion.SUBSCRIPTION;
    }

    /** Returns {@link Integer#MAX_VALUE} where only the weight ends a slice. */
    public int batchSize() {
        return batching.size();
    }

    /** Returns 0 where there is none. */
    public long batchWeight() {
        return Double.isInfinite(batching.maxWeight()) ? 0 : (long) batching.maxWeight();
    }
}
