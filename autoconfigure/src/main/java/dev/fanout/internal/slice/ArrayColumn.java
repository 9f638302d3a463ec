package dev.fanout.internal.slice;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** Keeps primitives unboxed. */
record ArrayColumn(Object array) implements Column {

    static Object copy(Object array, int from, int to) {
        Object copy = Array.newInstance(array.getClass().getComponentType(), to - from);
        System.arraycopy(array, from, copy, 0, to - from);
        return copy;
    }

    @Override
    public int size() {
        return Array.getLength(array);
    }

    @Override
    public @Nullable Object item(int position) {
        return array instanceof Object[] objects ? objects[position] : Array.get(array, position);
    }

    @Override
    public Object cut(int from, int to) {
        return copy(array, from, to);
    }

    @Override
    public Column pick(int[] positions) {
        Object picked = Array.newInstance(array.getClass().getComponentType(), positions.length);
        for (int i = 0; i < positions.length; i++) {
            System.arraycopy(array, positions[i], picked, i, 1);
        }
        return new ArrayColumn(picked);
    }
}
