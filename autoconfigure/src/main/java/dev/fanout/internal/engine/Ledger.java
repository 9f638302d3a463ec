package dev.fanout.internal.engine;

import dev.fanout.FanOutReport;
import dev.fanout.internal.slice.Joiner;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A call's slices and their outcomes. */
interface Ledger {

    /** Returns the page of a slice, or null if it has not been pulled yet or is no longer needed. */
    @Nullable
    Page page(long slice);

    /** Says that a slice has really ended, or in a streaming call that its outcome has been delivered. */
    void retire(long slice);

    /** Visits at least the slices that have no outcome yet. */
    void forEachOpen(LongConsumer action);

    /** Joins the results of a call whose slices have all run. No report can be made afterwards. */
    @Nullable
    Object join(Joiner joiner);

    FanOutReport report(Joiner joiner);

    OptionalLong itemCount();
}
