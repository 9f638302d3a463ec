package dev.fanout.internal.slice;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The items of an array. Primitives stay unboxed. */
public final class ArrayColumn extends Column {

    private final Object array;

    private ArrayColumn(Object array) {
        this.array = array;
    }

    /** Copies an array of any component type, whose slices have the same type. */
    public static Column copyOf(Object array) {
        return new ArrayColumn(copy(array, 0, Array.getLength(array)));
    }

    private static Object copy(Object array, int from, int to) {
        Object copy = Array.newInstance(array.getClass().getComponentType(), to - from);
        System.arraycopy(array, from, copy, 0, to - from);
        return copy;
    }

    @Override
    public int size() {
        return Array.getLength(array);
    }

    @Override
    @Nullable
    Object item(int position) {
        return array instanceof Object[] objects ? objects[position] : Array.get(array, position);
    }

    @Override
    Object cut(int from, int to) {
        return copy(array, from, to);
    }

    @Override
    Column pick(int[] positions) {
        Object picked = Array.newInstance(array.getClass().getComponentType(), positions.length);
        for (int i = 0; i < positions.length; i++) {
            System.arraycopy(array, positions[i], picked, i, 1);
        }
        return new ArrayColumn(picked);
    }

    /** The common types are compared in place. */
    @Override
    @SuppressWarnings("ReferenceEquality") // An equal item in an item's place is a change.
    boolean isUnchanged(int from, int to, @Nullable Object argument) {
        if (argument instanceof Object[] objects) {
            return Arrays.equals((Object[]) array, from, to, objects, 0, to - from, (a, b) -> a == b ? 0 : 1);
        }
        if (argument instanceof int[] ints) {
            return Arrays.equals((int[]) array, from, to, ints, 0, to - from);
        }
        if (argument instanceof long[] longs) {
            return Arrays.equals((long[]) array, from, to, longs, 0, to - from);
        }
        return Objects.deepEquals(cut(from, to), argument);
    }

    @Override
    void writeBack(List<Change> changes, Object callersArgument, IntUnaryOperator origin) {
        for (Change change : changes) {
            for (int i = change.from(); i < change.to(); i++) {
                System.arraycopy(change.argument(), i - change.from(), callersArgument, origin.applyAsInt(i), 1);
            }
        }
    }
}
