package dev.fanout.internal.outcome;

import dev.fanout.FanOutReport;
import dev.fanout.internal.slice.Joiner;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A call's slices, which are numbered from 0, and their outcomes. */
public interface SliceResults {

    /** Returns the range that holds a slice, or null if the slice has not been read yet or has been retired. */
    @Nullable
    SliceRange rangeOf(long slice);

    /** Says that the call no longer needs a slice: it has its outcome and, in a streaming call, has been delivered. */
    void retire(long slice);

    /** Returns at least the slices that have no outcome yet. */
    LongStream undecided();

    /** Combines the results of the slices that succeeded. No report can be made afterwards. */
    @Nullable
    Object combine(Joiner joiner, boolean allSucceeded);

    FanOutReport report(Joiner joiner);
}
