package dev.fanout.internal.slice;

import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A private copy of the items of one argument, from which the slices' arguments are cut. */
public abstract class Column {

    Column() {}

    public abstract int size();

    abstract @Nullable Object item(int position);

    /** Returns a fresh argument that holds the given range. */
    abstract @Nullable Object cut(int from, int to);

    /** Returns a column of the items at the given positions. */
    abstract Column pick(int[] positions);

    /** Whether an argument that was cut from the range still holds the same items, in the same order. */
    abstract boolean isUnchanged(int from, int to, @Nullable Object argument);

    /**
     * Makes the slices' changes to the argument that the column was read from.
     *
     * @param origin turns a position in the column into one in that argument
     */
    abstract void writeBack(List<Change> changes, Object callersArgument, IntUnaryOperator origin);
}
