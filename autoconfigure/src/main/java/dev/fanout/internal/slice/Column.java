package dev.fanout.internal.slice;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** A private copy of one argument's items. */
public interface Column {

    int size();

    @Nullable
    Object item(int position);

    /** Returns a fresh argument that holds the given range. */
    @Nullable
    Object cut(int from, int to);

    /** Returns a column of the items at the given positions. */
    Column pick(int[] positions);

    /** Takes ownership of {@code items}. */
    static Column of(@Nullable Object[] items, Packer packer) {
        return new PackedColumn(items, packer);
    }

    /** Copies an array of any component type, whose slices have the same type. */
    static Column ofArray(Object array) {
        return new ArrayColumn(ArrayColumn.copy(array, 0, Array.getLength(array)));
    }
}
