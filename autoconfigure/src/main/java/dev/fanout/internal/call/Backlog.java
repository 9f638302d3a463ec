package dev.fanout.internal.call;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a call has yet to start. A slot takes a retry first, then a new slice, and last a hedge.
 *
 * @param retries null for a call that retries nothing
 * @param hedges null for a call that hedges nothing
 */
record Backlog(
        SliceQueue slices,
        @Nullable Retries retries,
        @Nullable Hedges hedges) {

    /** Returns how many new slices and retries could start now. */
    long ready() {
        return slices.available() + (retries == null ? 0 : retries.ready());
    }

    int hedgesDue() {
        return hedges == null ? 0 : hedges.due();
    }

    /** Returns the number of slots that are kept for retries. */
    int reservedSlots() {
        return retries == null ? 0 : retries.delayed();
    }

    /** Whether nothing is left to start, unless a running slice is refused. */
    boolean isExhausted() {
        return slices.isExhausted() && (retries == null || retries.isEmpty());
    }

    /** Drops a slice and all later ones, and returns those among them that were waiting for a retry. */
    List<Retries.Retry> closeFrom(long slice) {
        slices.closeFrom(slice);
        if (hedges != null) {
            hedges.closeFrom(slice);
        }
        return retries == null ? List.of() : retries.closeFrom(slice);
    }
}
