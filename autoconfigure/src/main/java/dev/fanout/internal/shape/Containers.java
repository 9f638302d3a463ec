package dev.fanout.internal.shape;

import dev.fanout.internal.slice.Slices;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SequencedCollection;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * The collection and map types that can be split and combined, and how to make an empty one. Types match exactly: a
 * subtype such as a {@code Page} means more than its elements.
 */
@SuppressWarnings("JdkObsolete") // The user's signature chooses the type.
final class Containers {

    private static final Map<Class<?>, IntFunction<Collection<@Nullable Object>>> SEQUENCES = Map.of(
            Iterable.class, ArrayList::new,
            Collection.class, ArrayList::new,
            SequencedCollection.class, ArrayList::new,
            List.class, ArrayList::new,
            ArrayList.class, ArrayList::new,
            Vector.class, Vector::new,
            LinkedList.class, size -> new LinkedList<>(),
            Queue.class, size -> new LinkedList<>(),
            Deque.class, size -> new LinkedList<>(),
            ArrayDeque.class, ArrayDeque::new);

    private static final Set<Class<?>> SETS = Set.of(
            Set.class,
            SequencedSet.class,
            HashSet.class,
            LinkedHashSet.class,
            SortedSet.class,
            NavigableSet.class,
            TreeSet.class,
            EnumSet.class,
            ConcurrentSkipListSet.class);

    private static final Set<Class<?>> MAPS = Set.of(
            Map.class,
            SequencedMap.class,
            HashMap.class,
            LinkedHashMap.class,
            SortedMap.class,
            NavigableMap.class,
            TreeMap.class,
            EnumMap.class,
            ConcurrentMap.class,
            ConcurrentHashMap.class,
            ConcurrentNavigableMap.class,
            ConcurrentSkipListMap.class);

    private Containers() {}

    static boolean isSequence(Class<?> type) {
        return SEQUENCES.containsKey(type);
    }

    static boolean isSet(Class<?> type) {
        return SETS.contains(type);
    }

    static boolean isMap(Class<?> type) {
        return MAPS.contains(type);
    }

    static boolean isPriorityQueue(@Nullable Object value) {
        return value instanceof PriorityQueue || value instanceof PriorityBlockingQueue;
    }

    /** Returns a priority queue's comparator, which is null for the natural order. */
    @SuppressWarnings("unchecked")
    static @Nullable Comparator<@Nullable Object> priorityOf(Object queue) {
        return (Comparator<@Nullable Object>)
                (queue instanceof PriorityQueue<?> plain
                        ? plain.comparator()
                        : ((PriorityBlockingQueue<?>) queue).comparator());
    }

    static IntFunction<Collection<@Nullable Object>> sequences(Class<?> type) {
        return Objects.requireNonNull(SEQUENCES.get(type));
    }

    /** Returns a maker of sets of the declared type that order and compare elements as {@code model} does. */
    @SuppressWarnings("unchecked")
    static IntFunction<Collection<@Nullable Object>> sets(ResolvableType declared, @Nullable Object model) {
        Class<?> type = declared.toClass();
        Comparator<Object> order =
                model instanceof SortedSet<?> sorted ? (Comparator<Object>) sorted.comparator() : null;
        if (model instanceof EnumSet<?> constants && type.isInstance(constants)) {
            return size -> CollectionFactory.createApproximateCollection(constants, size);
        }
        if (model != null && model.getClass().getEnclosingClass() == IdentityHashMap.class) {
            return Containers::identitySet;
        }
        if (type.isAssignableFrom(Set.class) && model instanceof Set<?> set && ignoresCase(set, set::contains)) {
            return size -> Collections.newSetFromMap(caseInsensitiveMap(size, model));
        }
        if (type.isAssignableFrom(LinkedHashSet.class) && !(model instanceof SortedSet)) {
            return size -> new LinkedHashSet<>(Slices.capacityFor(size));
        }
        if (type.isAssignableFrom(TreeSet.class)) {
            return size -> new TreeSet<>(order);
        }
        if (type == ConcurrentSkipListSet.class) {
            return size -> new ConcurrentSkipListSet<>(order);
        }
        return size -> CollectionFactory.createCollection(type, declared.resolveGeneric(0), size);
    }

    /** Returns a maker of maps of the declared type that order and compare keys as {@code model} does. */
    @SuppressWarnings("unchecked")
    static IntFunction<Map<@Nullable Object, @Nullable Object>> maps(ResolvableType declared, @Nullable Object model) {
        Class<?> type = declared.toClass();
        Comparator<Object> order =
                model instanceof SortedMap<?, ?> sorted ? (Comparator<Object>) sorted.comparator() : null;
        if (model instanceof EnumMap<?, ?> constants) {
            return size -> CollectionFactory.createApproximateMap(constants, size);
        }
        if (model instanceof IdentityHashMap) {
            return IdentityHashMap::new;
        }
        if (model instanceof LinkedCaseInsensitiveMap
                || (type == Map.class
                        && model instanceof Map<?, ?> map
                        && ignoresCase(map.keySet(), map::containsKey))) {
            return size -> caseInsensitiveMap(size, model);
        }
        if (type.isAssignableFrom(LinkedHashMap.class) && !(model instanceof SortedMap)) {
            return size -> new LinkedHashMap<>(Slices.capacityFor(size));
        }
        if (type.isAssignableFrom(TreeMap.class)) {
            return size -> new TreeMap<>(order);
        }
        if (type.isAssignableFrom(ConcurrentHashMap.class) && !(model instanceof SortedMap)) {
            return ConcurrentHashMap::new;
        }
        if (type.isAssignableFrom(ConcurrentSkipListMap.class)) {
            return size -> new ConcurrentSkipListMap<>(order);
        }
        return size -> CollectionFactory.createMap(type, declared.resolveGeneric(0), size);
    }

    static Collection<@Nullable Object> identitySet(int size) {
        return Collections.newSetFromMap(new IdentityHashMap<@Nullable Object, Boolean>(size));
    }

    /** A wrapper or a view hides the class that would tell, so this looks one key up in another case. */
    private static boolean ignoresCase(Set<?> keys, Predicate<Object> contains) {
        if (keys instanceof HashSet || keys instanceof SortedSet) {
            return false;
        }
        for (Object key : keys) {
            if (!(key instanceof String text)) {
                return false;
            }
            String upper = text.toUpperCase(Locale.ROOT);
            String other = upper.equals(text) ? text.toLowerCase(Locale.ROOT) : upper;
            if (!other.equals(text)) {
                return contains.test(other) && keys.stream().noneMatch(other::equals);
            }
        }
        return false;
    }

    @SuppressWarnings("unchecked") // Its model has only text for keys.
    private static <V extends @Nullable Object> Map<@Nullable Object, V> caseInsensitiveMap(int size, Object model) {
        Locale locale = model instanceof LinkedCaseInsensitiveMap<?> map ? map.getLocale() : Locale.ROOT;
        return (Map<@Nullable Object, V>) (Map<?, V>) new LinkedCaseInsensitiveMap<V>(size, locale);
    }
}
