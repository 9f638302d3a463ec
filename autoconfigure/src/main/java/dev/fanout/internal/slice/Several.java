package dev.fanout.internal.slice;

import java.util.AbstractList;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** The elements of a slice's result, where they cannot be kept bare. No user's value can be taken for it. */
public final class Several {

    /** A null result. */
    static final Several NULL = new Several(new Object[0]);

    final @Nullable Object[] elements;

    Several(@Nullable Object[] elements) {
        this.elements = elements;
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
