package dev.fanout.internal.slice;

import org.jspecify.annotations.Nullable;

/** The elements of a slice's result, where they cannot be kept bare. No user's value can be taken for it. */
public final class Several {

    /** A null result. */
    static final Several NULL = new Several(new Object[0]);

    final @Nullable Object[] elements;

    Several(@Nullable Object[] elements) {
        this.elements = elements;
    }

    public int size() {
        return elements.length;
    }

    public @Nullable Object get(int position) {
        return elements[position];
    }
}
