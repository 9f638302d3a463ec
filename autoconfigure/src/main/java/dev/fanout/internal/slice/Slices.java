package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A column cut into consecutive slices, numbered from 0. Immutable. */
public final class Slices implements Input {

    private final Column column;
    private final int size;
    private final int batchSize;
    private final int count;

    /** Where each slice starts in the column, and where the last one ends; null if they are all of one size. */
    private final int @Nullable [] bounds;

    /** Each column position's place in the caller's input; null if it is the same. */
    private final int @Nullable [] origins;

    private Slices(Column column, int batchSize, int count, int @Nullable [] bounds, int @Nullable [] origins) {
        this.column = column;
        this.size = column.size();
        this.batchSize = batchSize;
        this.count = count;
        this.bounds = bounds;
        this.origins = origins;
    }

    public static Slices of(Column column, int batchSize) {
        return new Slices(column, batchSize, batches(column.size(), batchSize), null, null);
    }

    /** Returns one slice of the whole column, even if that is empty. */
    public static Slices whole(Column column) {
        return new Slices(column, column.size(), 1, null, null);
    }

    /** Keeps only the first of equal items. */
    public static Slices withoutRepeats(Column column, int batchSize) {
        Set<@Nullable Object> seen = new HashSet<>(capacityFor(column.size()));
        int[] firsts = IntStream.range(0, column.size())
                .filter(i -> seen.add(column.item(i)))
                .toArray();
        return firsts.length == column.size()
                ? of(column, batchSize)
                : new Slices(column.pick(firsts), batchSize, batches(firsts.length, batchSize), null, firsts);
    }

    /** Puts equal items in the slice of the first of them. Only distinct items count towards the batch size. */
    public static Slices withRepeatsTogether(Column column, int batchSize) {
        int size = column.size();
        Map<@Nullable Object, Integer> sliceOfItem = new HashMap<>(capacityFor(size));
        int[] sliceAt = new int[size];
        for (int i = 0; i < size; i++) {
            int next = sliceOfItem.size() / batchSize;
            Integer earlier = sliceOfItem.putIfAbsent(column.item(i), next);
            sliceAt[i] = earlier == null ? next : earlier;
        }
        if (sliceOfItem.size() == size) {
            return of(column, batchSize);
        }
        int count = batches(sliceOfItem.size(), batchSize);
        int[] bounds = new int[count + 1];
        for (int slice : sliceAt) {
            bounds[slice + 1]++;
        }
        for (int slice = 0; slice < count; slice++) {
            bounds[slice + 1] += bounds[slice];
        }
        int[] filled = bounds.clone();
        int[] origins = new int[size];
        for (int i = 0; i < size; i++) {
            origins[filled[sliceAt[i]]++] = i;
        }
        return new Slices(column.pick(origins), batchSize, count, bounds, origins);
    }

    /** Returns the capacity at which a hash table holds {@code size} entries without growing. */
    public static int capacityFor(int size) {
        return (int) Math.ceil(size / 0.75);
    }

    private static int batches(int items, int batchSize) {
        return items == 0 ? 0 : (items - 1) / batchSize + 1;
    }

    public int count() {
        return count;
    }

    public int itemCount() {
        return size;
    }

    /** Returns the position, in the caller's input, of the slice's first item. */
    public int index(int slice) {
        return origins == null ? start(slice) : origins[start(slice)];
    }

    public int size(int slice) {
        return end(slice) - start(slice);
    }

    public @Nullable Object argument(int slice) {
        return column.cut(start(slice), end(slice));
    }

    /** Returns what the slice counts for under a {@code weight-rate}. */
    public double weight(int slice) {
        return size(slice);
    }

    /** Takes back the argument of the attempt that decided the slice's outcome, which may have changed it. */
    public void finished(int slice, @Nullable Object argument) {}

    public List<@Nullable Object> items(int slice) {
        List<@Nullable Object> items = new ArrayList<>(size(slice));
        for (int i = start(slice); i < end(slice); i++) {
            items.add(column.item(i));
        }
        return Collections.unmodifiableList(items);
    }

    private int start(int slice) {
        return bounds == null ? slice * batchSize : bounds[slice];
    }

    private int end(int slice) {
        return bounds == null ? (int) Math.min((slice + 1L) * batchSize, size) : bounds[slice + 1];
    }
}
