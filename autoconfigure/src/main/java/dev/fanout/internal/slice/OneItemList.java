package dev.fanout.internal.slice;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * A modifiable list that starts with one item, in half the memory of an {@code ArrayList}. A trivial slice costs about
 * what it allocates, and this is the only object that it needs from us.
 */
@SuppressWarnings("serial") // Replaced by an ArrayList.
final class OneItemList extends AbstractList<@Nullable Object> implements RandomAccess, Serializable {

    private final @Nullable Object item;

    /** Takes over at the first change. */
    private @Nullable List<@Nullable Object> changed;

    OneItemList(@Nullable Object item) {
        this.item = item;
    }

    /** For deserializers that rebuild a collection from its class's name. */
    public OneItemList() {
        this.item = null;
        this.changed = new ArrayList<@Nullable Object>();
    }

    @Override
    public int size() {
        return changed == null ? 1 : changed.size();
    }

    @Override
    public @Nullable Object get(int index) {
        if (changed != null) {
            return changed.get(index);
        }
        Objects.checkIndex(index, 1);
        return item;
    }

    @Override
    public @Nullable Object set(int index, @Nullable Object element) {
        return changed().set(index, element);
    }

    @Override
    public void add(int index, @Nullable Object element) {
        changed().add(index, element);
        modCount++;
    }

    @Override
    public @Nullable Object remove(int index) {
        modCount++;
        return changed().remove(index);
    }

    /** The inherited form iterates its argument, which may be this list. */
    @Override
    public boolean addAll(int index, Collection<?> elements) {
        modCount++;
        return changed().addAll(index, elements);
    }

    @Override
    public boolean addAll(Collection<?> elements) {
        return addAll(size(), elements);
    }

    private List<@Nullable Object> changed() {
        if (changed == null) {
            changed = new ArrayList<@Nullable Object>(this);
        }
        return changed;
    }

    @SuppressWarnings("UnusedMethod") // Called by serialization.
    private Object writeReplace() {
        return new ArrayList<@Nullable Object>(this);
    }
}
