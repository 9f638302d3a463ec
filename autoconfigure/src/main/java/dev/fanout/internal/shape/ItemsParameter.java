package dev.fanout.internal.shape;

import dev.fanout.internal.slice.ArrayColumn;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import kotlin.collections.ArraysKt;
import kotlin.sequences.Sequence;
import kotlin.sequences.SequencesKt;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** A parameter that is split: how to read its argument, and how to give a slice a value of its declared type. */
final class ItemsParameter {

    private final int position;
    private final ResolvableType declared;
    private final Class<?> type;

    /** Null for an array, a set or a map. */
    private final @Nullable Packer sequencePacker;

    ItemsParameter(int position, ResolvableType declared) {
        this.position = position;
        this.declared = declared;
        this.type = declared.toClass();
        if (type == Stream.class) {
            this.sequencePacker = (items, from, to) -> Arrays.stream(items, from, to);
        } else if (isKotlinSequence(type)) {
            this.sequencePacker = KotlinSequences::pack;
        } else if (type.isAssignableFrom(List.class)) {
            this.sequencePacker = Packer.ANY_LIST;
        } else if (Containers.isSequence(type)) {
            this.sequencePacker = packing(Containers.sequences(type));
        } else {
            this.sequencePacker = null;
        }
    }

    static boolean canSplit(Class<?> type) {
        return type.isArray()
                || type == Stream.class
                || isKotlinSequence(type)
                || Containers.isSequence(type)
                || Containers.isSet(type)
                || Containers.isMap(type);
    }

    private static boolean isKotlinSequence(Class<?> type) {
        return type.getName().equals("kotlin.sequences.Sequence");
    }

    int position() {
        return position;
    }

    /** Returns the type of one item, or {@code Object} if the signature does not say. */
    Class<?> itemType() {
        if (Containers.isMap(type)) {
            return SimpleImmutableEntry.class;
        }
        return (type.isArray() ? declared.getComponentType() : declared.getGeneric(0)).toClass();
    }

    boolean mayRepeatItems(@Nullable Object argument) {
        return !Containers.isMap(type) && !isSet(argument);
    }

    /** A set that is passed as a {@code Collection} or an {@code Iterable} is still cut into sets. */
    private boolean isSet(@Nullable Object argument) {
        return Containers.isSet(type) || (type.isAssignableFrom(Set.class) && argument instanceof Set);
    }

    boolean isLazy(@Nullable Object argument) {
        return argument != null
                && (type == Stream.class
                        || isKotlinSequence(type)
                        || (type == Iterable.class && !(argument instanceof Collection)));
    }

    LazyInput pull(Object argument, Batching batching) {
        Iterable<?> items = argument instanceof Stream<?> stream ? once(stream) : (Iterable<?>) readable(argument);
        return new LazyInput(items, batching, Objects.requireNonNull(sequencePacker), true);
    }

    private Object readable(Object argument) {
        return isKotlinSequence(type) ? KotlinSequences.asIterable(argument) : argument;
    }

    @SuppressWarnings("StreamToIterable") // The engine iterates it once.
    private static <T> Iterable<T> once(Stream<T> stream) {
        return stream::iterator;
    }

    /** Reads the whole argument, once. */
    Column read(@Nullable Object argument) {
        if (argument == null) {
            return new PackedColumn(new Object[0], (items, from, to) -> null);
        }
        if (type.isArray()) {
            return ArrayColumn.copyOf(argument);
        }
        if (Containers.isMap(type)) {
            return readEntries((Map<?, ?>) argument);
        }
        @Nullable Object[] elements = Concatenation.elementsOf(readable(argument));
        if (isSet(argument)) {
            return new PackedColumn(
                    elements,
                    losingNothing(packing(Containers.sets(declared, argument)), packing(Containers::identitySet)));
        }
        if (type == Queue.class && Containers.isPriorityQueue(argument)) {
            Comparator<@Nullable Object> priority = Containers.priorityOf(argument);
            Arrays.sort(elements, priority);
            return new PackedColumn(elements, packing(size -> new PriorityQueue<>(priority)));
        }
        return new PackedColumn(elements, Objects.requireNonNull(sequencePacker));
    }

    /** The entries are copied, as a map's own are live views of it. */
    private Column readEntries(Map<?, ?> map) {
        List<Map.Entry<?, ?>> entries = new ArrayList<>(map.size());
        map.forEach((key, value) -> entries.add(new SimpleImmutableEntry<>(key, value)));
        return new PackedColumn(
                entries.toArray(),
                losingNothing(packingEntries(Containers.maps(declared, map)), packingEntries(IdentityHashMap::new)));
    }

    /** A set's or map's class may hide that it tells equal items apart. A slice that would lose one uses identity. */
    private Packer losingNothing(Packer likeArgument, Packer byIdentity) {
        return (items, from, to) -> {
            Object slice = Objects.requireNonNull(likeArgument.pack(items, from, to));
            if ((slice instanceof Map<?, ?> map ? map.size() : ((Collection<?>) slice).size()) == to - from) {
                return slice;
            }
            Object whole = byIdentity.pack(items, from, to);
            if (!type.isInstance(whole)) {
                throw new IllegalArgumentException("The " + Types.shortName(declared) + " argument holds items that are"
                        + " equal to each other, so a slice's copy would lose some. Pass the items as a List.");
            }
            return whole;
        };
    }

    private static Packer packingEntries(IntFunction<Map<@Nullable Object, @Nullable Object>> maps) {
        return (items, from, to) -> {
            Map<@Nullable Object, @Nullable Object> slice = maps.apply(to - from);
            for (int i = from; i < to; i++) {
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) Objects.requireNonNull(items[i]);
                slice.put(entry.getKey(), entry.getValue());
            }
            return slice;
        };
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

    /** Is loaded only where Kotlin is. */
    private static final class KotlinSequences {

        static Object pack(@Nullable Object[] items, int from, int to) {
            return ArraysKt.asSequence(Arrays.copyOfRange(items, from, to));
        }

        static Iterable<?> asIterable(Object sequence) {
            return SequencesKt.asIterable((Sequence<?>) sequence);
        }
    }
}
