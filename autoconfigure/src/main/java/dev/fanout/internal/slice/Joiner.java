package dev.fanout.internal.slice;

import org.jspecify.annotations.Nullable;

/** Turns the slices' results into the call's. */
@FunctionalInterface
public interface Joiner {

    /** For calls that have no result. */
    Joiner NOTHING = new Joiner() {
        @Override
        public boolean keepsResults() {
            return false;
        }

        @Override
        public @Nullable Object keep(@Nullable Object result) {
            return null;
        }

        @Override
        public @Nullable Object join(@Nullable Object[] kept) {
            return null;
        }
    };

    /** If not, a lazy input runs in constant memory and {@link #join} is given no values. */
    default boolean keepsResults() {
        return true;
    }

    /** Returns what to store for a slice that has just succeeded. */
    default @Nullable Object keep(@Nullable Object result) {
        return result;
    }

    /** Undoes {@link #keep}, for a report. */
    default @Nullable Object restore(@Nullable Object kept) {
        return kept;
    }

    /** Combines what was kept for the slices that succeeded, in input order. It may reuse the array. */
    @Nullable
    Object join(@Nullable Object[] kept);

    /** As {@link #join}, where no value is a {@link SliceElements}. Looking would cost a cache miss for each. */
    default @Nullable Object joinBare(@Nullable Object[] kept) {
        return join(kept);
    }

    /** Whether no slice may start after one whose result was kept as this. Those that succeeded are still combined. */
    default boolean endsCall(@Nullable Object kept) {
        return false;
    }
}
