package dev.fanout;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one slice ended.
 *
 * @param index the position in the input of the slice's first item
 * @param items the slice's items
 * @param state how it ended
 * @param value what it returned, if it succeeded
 * @param error what it threw, if anything
 * @param <T> the item type
 * @param <R> the result type
 */
public record Outcome<T extends @Nullable Object, R extends @Nullable Object>(
        long index,
        List<T> items,
        State state,
        @Nullable R value,
        @Nullable Throwable error) {

    /** The ways in which a slice can end. */
    public enum State {
        /** It returned a result. */
        SUCCEEDED,
        /** It threw, or ran past {@code sliceTimeout}. */
        FAILED,
        /** The call interrupted it and it gave up, or it was waiting for a retry when the call stopped. */
        CANCELLED,
        /** It was still running when the call timed out, so its work may or may not take effect. */
        ABANDONED,
        /** The call stopped before its turn. */
        NOT_STARTED
    }

    /** Leaves out the items and the value, which do not belong in a log. */
    @Override
    public String toString() {
        return "Outcome[index=" + index + ", size=" + items.size() + ", state=" + state + "]";
    }
}
