package dev.fanout.internal.shape;

import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Packer;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** A parameter that is split: how to read its argument, and how to give a slice a value of its declared type. */
final class ItemsParameter {

    private final int position;
    private final ResolvableType declared;
    private final Class<?> type;

    /** Null where the packer depends on the argument, whose comparator it keeps. */
    private final @Nullable Packer fixedPacker;

    ItemsParameter(int position, ResolvableType declared) {
        this.position = position;
        this.declared = declared;
        this.type = declared.toClass();
        if (type == Stream.class) {
            this.fixedPacker = (items, from, to) -> Arrays.stream(items, from, to);
        } else if (type.isAssignableFrom(List.class)) {
            this.fixedPacker = Packer.ANY_LIST;
        } else if (Containers.isSequence(type)) {
            this.fixedPacker = packing(Containers.sequences(type));
        } else {
            this.fixedPacker = null;
        }
    }

    static boolean canSplit(Class<?> type) {
        return type.isArray()
                || type == Stream.class
                || Containers.isSequence(type)
                || Containers.isSet(type)
                || Containers.isMap(type);
    }

    int position() {
        return position;
    }

    boolean mayRepeatItems() {
        return fixedPacker != null || type.isArray();
    }

    boolean isLazy(@Nullable Object argument) {
        return argument != null
                && (type == Stream.class || (type == Iterable.class && !(argument instanceof Collection)));
    }

    LazyInput pull(Object argument, int batchSize) {
        Iterable<?> items = argument instanceof Stream<?> stream ? once(stream) : (Iterable<?>) argument;
        return new LazyInput(items, batchSize, Objects.requireNonNull(fixedPacker), true);
    }

    @SuppressWarnings("StreamToIterable") // The engine iterates it once.
    private static <T> Iterable<T> once(Stream<T> stream) {
        return stream::iterator;
    }

    /** Reads the whole argument, once. */
    Column read(@Nullable Object argument) {
        if (argument == null) {
            return Column.of(new Object[0], (items, from, to) -> null);
        }
        if (type.isArray()) {
            return Column.ofArray(argument);
        }
        if (Containers.isMap(type)) {
            return readEntries((Map<?, ?>) argument);
        }
        Packer packer = fixedPacker != null ? fixedPacker : packing(Containers.sets(declared, argument));
        return Column.of(Concatenation.elementsOf(argument), packer);
    }

    /** The entries are copied, as a map's own are live views of it. */
    private Column readEntries(Map<?, ?> map) {
        List<Map.Entry<?, ?>> entries = new ArrayList<>(map.size());
        map.forEach((key, value) -> entries.add(new SimpleImmutableEntry<>(key, value)));
        IntFunction<Map<@Nullable Object, @Nullable Object>> maps = Containers.maps(declared, map);
        return Column.of(entries.toArray(), (items, from, to) -> {
            Map<@Nullable Object, @Nullable Object> slice = maps.apply(to - from);
            for (int i = from; i < to; i++) {
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) Objects.requireNonNull(items[i]);
                slice.put(entry.getKey(), entry.getValue());
            }
            return slice;
        });
    }

    private static Packer packing(IntFunction<Collection<@Nullable Object>> collections) {
        return (items, from, to) -> {
            Collection<@Nullable Object> slice = collections.apply(to - from);
            for (int i = from; i < to; i++) {
                slice.add(items[i]);
            }
            return slice;
        };
    }
}
