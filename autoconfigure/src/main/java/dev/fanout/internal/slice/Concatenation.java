package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Combines results that hold elements. A slice's only element is kept by itself, which lets its container die young.
 * Any other number is kept as {@link SliceElements}. So is a lone null, since null marks a result that was delivered.
 */
public final class Concatenation implements Joiner {

    public static final Concatenation LIST = new Concatenation(list -> list, list -> list);

    private final Function<List<@Nullable Object>, Object> wholeResult;
    private final Function<List<@Nullable Object>, Object> sliceResult;

    /** The functions turn a fresh list into the container of the call's result, and of a result in a report. */
    public Concatenation(
            Function<List<@Nullable Object>, Object> wholeResult,
            Function<List<@Nullable Object>, Object> sliceResult) {
        this.wholeResult = wholeResult;
        this.sliceResult = sliceResult;
    }

    @Override
    public @Nullable Object keep(@Nullable Object result) {
        // Testing for the class first spares the common case a scan of its interfaces.
        if (result instanceof ArrayList<?> list && list.size() == 1 && list.getFirst() != null) {
            return list.getFirst();
        }
        if (result == null) {
            return SliceElements.NULL;
        }
        @Nullable Object[] elements = elementsOf(result);
        return elements.length == 1 && elements[0] != null ? elements[0] : new SliceElements(elements);
    }

    /** Reads an {@code Iterable}, or reads and closes a {@code Stream}. */
    public static @Nullable Object[] elementsOf(Object result) {
        if (result instanceof Collection<?> collection) {
            return collection.toArray();
        }
        if (result instanceof Stream<?> stream) {
            try (stream) {
                return stream.toArray();
            }
        }
        return StreamSupport.stream(((Iterable<?>) result).spliterator(), false).toArray();
    }

    @Override
    public @Nullable Object restore(@Nullable Object kept) {
        if (kept == null || kept == SliceElements.NULL) {
            return null;
        }
        return sliceResult.apply(SliceElements.listOf(
                kept instanceof SliceElements group ? group.elements : new @Nullable Object[] {kept}));
    }

    @Override
    public Object join(@Nullable Object[] kept) {
        long total = 0;
        for (Object value : kept) {
            total += value instanceof SliceElements group ? group.size() : 1;
        }
        return wholeResult.apply(flatten(kept, Math.toIntExact(total)));
    }

    @Override
    public Object joinBare(@Nullable Object[] kept) {
        return wholeResult.apply(SliceElements.listOf(kept));
    }

    private static List<@Nullable Object> flatten(@Nullable Object[] kept, int total) {
        List<@Nullable Object> elements = new ArrayList<>(total);
        for (Object value : kept) {
            if (value instanceof SliceElements group) {
                elements.addAll(group.asCollection());
            } else {
                elements.add(value);
            }
        }
        return elements;
    }
}
