package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The elements of a collection or stream, or the entries of a map, which a {@link Packer} makes into arguments. */
@SuppressWarnings({"ReferenceEquality", "unchecked"}) // An equal item in an item's place is a change.
public final class PackedColumn extends Column {

    private final @Nullable Object[] items;
    private final Packer packer;

    /** Takes ownership of {@code items}. */
    public PackedColumn(@Nullable Object[] items, Packer packer) {
        this.items = items;
        this.packer = packer;
    }

    @Override
    public int size() {
        return items.length;
    }

    @Override
    @Nullable
    Object item(int position) {
        return items[position];
    }

    @Override
    @Nullable
    Object cut(int from, int to) {
        return packer.pack(items, from, to);
    }

    @Override
    Column pick(int[] positions) {
        @Nullable Object[] picked = new Object[positions.length];
        for (int i = 0; i < positions.length; i++) {
            picked[i] = items[positions[i]];
        }
        return new PackedColumn(picked, packer);
    }

    @Override
    boolean isUnchanged(int from, int to, @Nullable Object argument) {
        if (argument instanceof OneItemList list) {
            return list.size() == 1 && list.getFirst() == items[from];
        }
        int position = from;
        if (argument instanceof Collection<?> collection) {
            for (Object element : collection) {
                if (position == to || element != items[position++]) {
                    return false;
                }
            }
        } else if (argument instanceof Map<?, ?> map) {
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                Map.Entry<?, ?> before = position == to ? null : entryAt(position++);
                if (before == null || entry.getKey() != before.getKey() || entry.getValue() != before.getValue()) {
                    return false;
                }
            }
        } else {
            return true;
        }
        return position == to;
    }

    @Override
    void writeBack(List<Change> changes, Object callersArgument, IntUnaryOperator origin) {
        try {
            if (callersArgument instanceof List<?> list) {
                rewrite((List<@Nullable Object>) list, changes, origin);
            } else if (callersArgument instanceof Collection<?> collection) {
                update((Collection<@Nullable Object>) collection, changes);
            } else if (callersArgument instanceof Map<?, ?> map) {
                update((Map<@Nullable Object, @Nullable Object>) map, changes);
            }
        } catch (UnsupportedOperationException unmodifiable) {
            // The caller's argument stays as it is.
        }
    }

    private void rewrite(List<@Nullable Object> list, List<Change> changes, IntUnaryOperator origin) {
        @Nullable Object[] before = new Object[items.length];
        for (int i = 0; i < items.length; i++) {
            before[origin.applyAsInt(i)] = items[i];
        }
        if (!Arrays.equals(before, list.toArray())) {
            throw new ConcurrentModificationException("Slices changed their lists, but the caller's list was changed"
                    + " during the call too, so their changes have no place in it. Pass a copy of the list.");
        }
        List<List<@Nullable Object>> places = new ArrayList<>(items.length);
        for (Object item : before) {
            places.add(Collections.<@Nullable Object>singletonList(item));
        }
        for (Change change : changes) {
            List<@Nullable Object> left =
                    SliceElements.listOf(elementsOf(change).toArray());
            int next = 0;
            for (int i = change.from(); i < change.to(); i++) {
                // A slice's places need not be adjacent, so each element keeps its own. The last takes any extra ones.
                boolean hasShrunk = left.size() - next < change.to() - i;
                boolean isRemoved = hasShrunk && (next == left.size() || left.get(next) != items[i]);
                int end = i == change.to() - 1 ? left.size() : isRemoved ? next : next + 1;
                places.set(origin.applyAsInt(i), left.subList(next, end));
                next = end;
            }
        }
        List<@Nullable Object> after = new ArrayList<>(items.length);
        places.forEach(after::addAll);
        if (after.size() != before.length) {
            // A list that can be resized but not written to must refuse before anything has changed.
            list.replaceAll(item -> item);
            int common = Math.min(before.length, after.size());
            list.subList(common, before.length).clear();
            list.addAll(after.subList(common, after.size()));
        }
        Iterator<@Nullable Object> replacements = after.iterator();
        list.replaceAll(item -> replacements.next());
    }

    /** Touches only what was removed or added, as other threads may be using a set or a queue meanwhile. */
    private void update(Collection<@Nullable Object> collection, List<Change> changes) {
        IdentityHashMap<@Nullable Object, Integer> removed = new IdentityHashMap<>();
        List<@Nullable Object> added = new ArrayList<>();
        for (Change change : changes) {
            for (int i = change.from(); i < change.to(); i++) {
                removed.merge(items[i], 1, Integer::sum);
            }
            for (Object element : elementsOf(change)) {
                if (!takeOne(removed, element)) {
                    added.add(element);
                }
            }
        }
        if (!removed.isEmpty()) {
            collection.removeIf(element -> takeOne(removed, element));
            // What is left was in a collection that makes its elements as it is read, such as one of primitives.
            removed.forEach((item, count) -> Collections.nCopies(count, item).forEach(collection::remove));
        }
        added.forEach(collection::add);
    }

    private static boolean takeOne(IdentityHashMap<@Nullable Object, Integer> counts, @Nullable Object item) {
        boolean isCounted = counts.containsKey(item);
        counts.computeIfPresent(item, (key, count) -> count == 1 ? null : count - 1);
        return isCounted;
    }

    private void update(Map<@Nullable Object, @Nullable Object> map, List<Change> changes) {
        IdentityHashMap<@Nullable Object, @Nullable Object> removed = new IdentityHashMap<>();
        List<Map.Entry<?, ?>> written = new ArrayList<>();
        for (Change change : changes) {
            for (int i = change.from(); i < change.to(); i++) {
                removed.put(entryAt(i).getKey(), entryAt(i).getValue());
            }
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) Objects.requireNonNull(change.argument())).entrySet()) {
                if (!removed.containsKey(entry.getKey()) || removed.remove(entry.getKey()) != entry.getValue()) {
                    written.add(entry);
                }
            }
        }
        removed.keySet().forEach(map::remove);
        written.forEach(entry -> map.put(entry.getKey(), entry.getValue()));
    }

    private Map.Entry<?, ?> entryAt(int position) {
        return (Map.Entry<?, ?>) Objects.requireNonNull(items[position]);
    }

    private static Collection<?> elementsOf(Change change) {
        return (Collection<?>) Objects.requireNonNull(change.argument());
    }
}
