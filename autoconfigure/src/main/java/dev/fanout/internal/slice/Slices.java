package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A column cut into consecutive slices, numbered from 0. The cuts never change. Any thread may report a slice that
 * changed its argument, so those changes are guarded by this object's monitor.
 */
public final class Slices implements Input {

    private static final int DROPPED = -1;

    private final Column column;
    private final int size;
    private final int batchSize;
    private final int count;

    /** Where each slice starts in the column, and where the last one ends; null if they are all of one size. */
    private final int @Nullable [] bounds;

    /** Each column position's place in the caller's input; null if it is the same. */
    private final int @Nullable [] origins;

    /** Null if every item weighs 1. */
    private final double @Nullable [] weights;

    /** Set before the call starts. */
    private boolean tracksChanges;

    private @Nullable List<Change> changes;

    private Slices(
            Column column,
            int batchSize,
            int count,
            int @Nullable [] bounds,
            int @Nullable [] origins,
            double @Nullable [] weights) {
        this.column = column;
        this.size = column.size();
        this.batchSize = batchSize;
        this.count = count;
        this.bounds = bounds;
        this.origins = origins;
        this.weights = weights;
    }

    private static Slices ofSize(Column column, int batchSize) {
        int count = Math.ceilDiv(column.size(), batchSize);
        return new Slices(column, batchSize, count, null, null, null);
    }

    public static Slices of(Column column, Batching batching) {
        return batching.weigher() == null
                ? ofSize(column, batching.size())
                : ofGroups(column, batching, IntStream.range(0, column.size()).toArray(), column.size());
    }

    /** Returns one slice of the whole column, even if that is empty. */
    public static Slices whole(Column column, double weight) {
        return new Slices(column, column.size(), 1, null, null, weight == column.size() ? null : new double[] {weight});
    }

    /** Keeps only the first of equal items. */
    public static Slices withoutRepeats(Column column, Batching batching) {
        Set<@Nullable Object> seen = new HashSet<>(capacityFor(column.size()));
        int[] groupAt = new int[column.size()];
        Arrays.setAll(groupAt, i -> seen.add(column.item(i)) ? seen.size() - 1 : DROPPED);
        return ofGroups(column, batching, groupAt, seen.size());
    }

    /** Puts equal items in the slice of the first of them. Repeats add to its weight, but not to its batch size. */
    public static Slices withRepeatsTogether(Column column, Batching batching) {
        Map<@Nullable Object, Integer> groups = new HashMap<>(capacityFor(column.size()));
        int[] groupAt = new int[column.size()];
        Arrays.setAll(groupAt, i -> groups.computeIfAbsent(column.item(i), item -> groups.size()));
        return ofGroups(column, batching, groupAt, groups.size());
    }

    /**
     * Fills each slice with as many whole groups of items as fit.
     *
     * @param groupAt each item's group, with groups numbered in the order of their first items
     */
    private static Slices ofGroups(Column column, Batching batching, int[] groupAt, int groups) {
        boolean isInInputOrder = groups == groupAt.length;
        if (isInInputOrder && batching.weigher() == null) {
            return ofSize(column, batching.size());
        }
        int[] kept = IntStream.range(0, groupAt.length)
                .filter(i -> groupAt[i] != DROPPED)
                .toArray();
        double[] groupWeights = new double[groups];
        for (int i : kept) {
            groupWeights[groupAt[i]] += batching.weigh(column.item(i), i);
        }
        int[] sliceOfGroup = new int[groups];
        double[] weights = new double[groups];
        int last = 0;
        int members = 0;
        for (int group = 0; group < groups; group++) {
            if (!batching.hasRoom(members, weights[last], groupWeights[group])) {
                last++;
                members = 0;
            }
            members++;
            weights[last] += groupWeights[group];
            sliceOfGroup[group] = last;
        }
        int count = groups == 0 ? 0 : last + 1;

        // A counting sort by slice, which keeps the input order within each.
        int[] bounds = new int[count + 1];
        for (int i : kept) {
            bounds[sliceOfGroup[groupAt[i]] + 1]++;
        }
        for (int slice = 0; slice < count; slice++) {
            bounds[slice + 1] += bounds[slice];
        }
        if (isInInputOrder) {
            return new Slices(column, 0, count, bounds, null, weights);
        }
        int[] filled = bounds.clone();
        int[] origins = new int[kept.length];
        for (int i : kept) {
            origins[filled[sliceOfGroup[groupAt[i]]]++] = i;
        }
        return new Slices(column.pick(origins), 0, count, bounds, origins, weights);
    }

    /** Returns the capacity at which a hash table holds {@code size} entries without growing. */
    public static int capacityFor(int size) {
        return (int) Math.ceil(size / 0.75);
    }

    public int count() {
        return count;
    }

    public int itemCount() {
        return size;
    }

    /** Returns the position, in the caller's input, of the slice's first item. */
    public int index(int slice) {
        return origin(start(slice));
    }

    public int size(int slice) {
        return end(slice) - start(slice);
    }

    public @Nullable Object argument(int slice) {
        return column.cut(start(slice), end(slice));
    }

    /** Returns what the slice counts for under a {@code weight-rate}. */
    public double weight(int slice) {
        return weights == null ? size(slice) : weights[slice];
    }

    /** Makes {@link #finished} remember changed arguments, for {@link #writeBack}. No item may have been dropped. */
    public void trackChanges() {
        tracksChanges = true;
    }

    /** Takes back the argument of the attempt that decided the slice's outcome, which may have changed it. */
    public void finished(int slice, @Nullable Object argument) {
        if (tracksChanges && argument != null && hasChanged(slice, argument)) {
            remember(new Change(start(slice), end(slice), argument));
        }
    }

    private boolean hasChanged(int slice, Object argument) {
        try {
            return !column.isUnchanged(start(slice), end(slice), argument);
        } catch (ConcurrentModificationException | IndexOutOfBoundsException stillChanging) {
            // The method gave its argument to another thread. The engine's thread must not fail for that.
            return true;
        }
    }

    private synchronized void remember(Change change) {
        if (changes == null) {
            changes = new ArrayList<>();
        }
        changes.add(change);
    }

    /** Makes the changes that the slices made to their arguments, in input order, to the caller's. */
    public synchronized void writeBack(Object callersArgument) {
        if (changes != null) {
            changes.sort(Comparator.comparingInt(Change::from));
            column.writeBack(changes, callersArgument, this::origin);
        }
    }

    public List<@Nullable Object> items(int slice) {
        List<@Nullable Object> items = new ArrayList<>(size(slice));
        for (int i = start(slice); i < end(slice); i++) {
            items.add(column.item(i));
        }
        return Collections.unmodifiableList(items);
    }

    private int origin(int position) {
        return origins == null ? position : origins[position];
    }

    private int start(int slice) {
        return bounds == null ? slice * batchSize : bounds[slice];
    }

    private int end(int slice) {
        return bounds == null ? (int) Math.min((slice + 1L) * batchSize, size) : bounds[slice + 1];
    }
}
