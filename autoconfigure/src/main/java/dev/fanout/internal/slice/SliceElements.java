package dev.fanout.internal.slice;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The elements of a slice's result. A single one that is not null is kept by itself, without this wrapper. */
public final class SliceElements {

    /** A null result. */
    static final SliceElements NULL = new SliceElements(new Object[0]);

    final @Nullable Object[] elements;

    SliceElements(@Nullable Object[] elements) {
        this.elements = elements;
    }

    /** Returns a new, modifiable list, filled with one bulk copy. */
    public static List<@Nullable Object> listOf(@Nullable Object[] elements) {
        return new ArrayList<@Nullable Object>(new SliceElements(elements).asCollection());
    }

    /** Lends the array itself to a list's constructor or {@code addAll}, which would otherwise copy it twice. */
    Collection<@Nullable Object> asCollection() {
        return new AbstractList<@Nullable Object>() {
            @Override
            public @Nullable Object get(int position) {
                return elements[position];
            }

            @Override
            public int size() {
                return elements.length;
            }

            @Override
            public @Nullable Object[] toArray() {
                return elements;
            }
        };
    }

    public int size() {
        return elements.length;
    }

    public @Nullable Object get(int position) {
        return elements[position];
    }
}
