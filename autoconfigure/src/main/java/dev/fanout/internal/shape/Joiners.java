package dev.fanout.internal.shape;

import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.SliceElements;
import dev.fanout.internal.slice.Slices;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Combines the result types that need no merger. */
public final class Joiners {

    private Joiners() {}

    /** Returns the joiner of a type that needs no merger, or null. {@code method} names it in messages. */
    public static @Nullable Joiner builtIn(ResultShape result, Object method) {
        Joiner joiner = byType(result, method);
        if (joiner != null
                && result.value().getType() instanceof TypeVariable<?> variable
                && variable.getGenericDeclaration() instanceof Method) {
            throw new Misuse(
                    "each caller chooses its result type " + variable.getName()
                            + ", so there is no telling what to combine the results into",
                    "return a " + result.value().toClass().getSimpleName() + ", or name a Merger with merger = ...");
        }
        return joiner;
    }

    static @Nullable Joiner byType(ResultShape result, Object method) {
        Class<?> type = result.value().toClass();
        if (result.isVoid()) {
            return Joiner.NOTHING;
        }
        if (result.isStreaming()) {
            return Concatenation.LIST;
        }
        if (type == Stream.class) {
            return new Concatenation(List::stream, list -> list);
        }
        if (Containers.isSequence(type)) {
            Concatenation concatenation = concatenationInto(type);
            return type.isAssignableFrom(Set.class) || type == Queue.class
                    ? new UnionOrConcatenation(result.value(), concatenation, method)
                    : concatenation;
        }
        if (type.isArray()) {
            return kept -> concatenateArrays(type, kept);
        }
        if (Containers.isSet(type)) {
            return kept -> uniteSets(result.value(), kept, method);
        }
        return result.isMap() ? kept -> uniteMaps(result.value(), kept, method) : null;
    }

    private static Concatenation concatenationInto(Class<?> type) {
        if (type.isAssignableFrom(ArrayList.class)) {
            return Concatenation.LIST;
        }
        Function<List<@Nullable Object>, Object> sequence = elements -> {
            Collection<@Nullable Object> all = Containers.sequences(type).apply(elements.size());
            all.addAll(elements);
            return all;
        };
        return new Concatenation(sequence, sequence);
    }

    /** For a declared type that leaves open whether the results are sets or priority queues, which order themselves. */
    private record UnionOrConcatenation(ResolvableType declared, Concatenation concatenation, Object method)
            implements Joiner {

        /** Tells a result from an element that is itself a collection. */
        private record Whole(Collection<?> result) {}

        @Override
        public @Nullable Object keep(@Nullable Object result) {
            boolean ordersItself = declared.toClass() == Queue.class
                    ? Containers.isPriorityQueue(result)
                    : !(result instanceof ArrayList) && result instanceof Set;
            return ordersItself && result instanceof Collection<?> whole
                    ? new Whole(whole)
                    : concatenation.keep(result);
        }

        @Override
        public @Nullable Object restore(@Nullable Object kept) {
            return kept instanceof Whole whole ? whole.result() : concatenation.restore(kept);
        }

        @Override
        public Object join(@Nullable Object[] kept) {
            List<Collection<?>> wholes = new ArrayList<>();
            boolean hasOthers = false;
            for (Object value : kept) {
                if (value instanceof Whole whole) {
                    wholes.add(whole.result());
                } else {
                    hasOthers |= !(value instanceof SliceElements group && group.size() == 0);
                }
            }
            if (wholes.isEmpty() || hasOthers) {
                Arrays.setAll(kept, i -> kept[i] instanceof Whole whole ? concatenation.keep(whole.result()) : kept[i]);
                return concatenation.join(kept);
            }
            if (declared.toClass() != Queue.class) {
                return uniteSets(declared, wholes.toArray(), method);
            }
            Queue<@Nullable Object> queue = new PriorityQueue<>(Containers.priorityOf(wholes.getFirst()));
            wholes.forEach(queue::addAll);
            return queue;
        }
    }

    /** Names the nearest type that can be combined, for one that cannot. */
    public static String combinableFormOf(ResolvableType value) {
        Class<?> type = value.toClass();
        if (Future.class.isAssignableFrom(type) || CompletionStage.class.isAssignableFrom(type)) {
            return "a CompletableFuture of a List";
        }
        if (type.getName().endsWith("Publisher") || type.getName().startsWith("reactor.")) {
            return "a Flux";
        }
        if (BaseStream.class.isAssignableFrom(type) || Iterator.class.isAssignableFrom(type)) {
            return "a Stream";
        }
        String plain = Types.plainFormOf(value);
        if (plain != null) {
            return plain;
        }
        // Such as a Callable<List<T>>, where a list of the wrappers would be of no use.
        if (value.getGenerics().length == 1
                && ItemsParameter.canSplit(value.getGeneric(0).toClass())) {
            return Types.shortName(value.getGeneric(0));
        }
        return type == Object.class ? "a List" : "List<" + Types.shortName(value) + ">";
    }

    /** The declared type of a generic array is erased, so the slices' own type is kept where they agree. */
    private static Object concatenateArrays(Class<?> declared, @Nullable Object[] arrays) {
        Class<?> type = null;
        int total = 0;
        for (Object array : arrays) {
            if (array != null) {
                total = Math.addExact(total, Array.getLength(array));
                type = type == null || type == array.getClass() ? array.getClass() : declared;
            }
        }
        Object joined = Array.newInstance((type == null ? declared : type).getComponentType(), total);
        int filled = 0;
        for (Object array : arrays) {
            if (array != null) {
                System.arraycopy(array, 0, joined, filled, Array.getLength(array));
                filled += Array.getLength(array);
            }
        }
        return joined;
    }

    private static Object uniteSets(ResolvableType declared, @Nullable Object[] sets, Object method) {
        Collection<@Nullable Object> union =
                Containers.sets(declared, modelAmong(sets)).apply(sets.length);
        long total = 0;
        for (Object set : sets) {
            if (set != null) {
                union.addAll((Set<?>) set);
                total += ((Set<?>) set).size();
            }
        }
        if (union.size() < total && union instanceof HashSet) {
            checkNoneLost(union, sets, method);
        }
        return union;
    }

    /** A set's class may hide that it tells equal elements apart. It then misses its own in the union. */
    private static void checkNoneLost(Collection<@Nullable Object> union, @Nullable Object[] sets, Object method) {
        Map<@Nullable Object, @Nullable Object> survivors = new HashMap<>(Slices.capacityFor(union.size()));
        union.forEach(element -> survivors.put(element, element));
        for (Object value : sets) {
            if (value instanceof Set<?> set
                    && !(set instanceof HashSet)
                    && set.stream()
                                    .map(survivors::get)
                                    .distinct()
                                    .filter(set::contains)
                                    .count()
                            < set.size()) {
                throw new IllegalStateException("The sets that slices of " + method + " returned tell equal elements"
                        + " apart, so uniting them would lose some. Return a List, or name a merger with merger = ...");
            }
        }
    }

    private static Object uniteMaps(ResolvableType declared, @Nullable Object[] maps, Object method) {
        Map<@Nullable Object, @Nullable Object> union =
                Containers.maps(declared, modelAmong(maps)).apply(maps.length);
        for (Object value : maps) {
            if (value instanceof Map<?, ?> map) {
                int expected = union.size() + map.size();
                union.putAll(map);
                if (union.size() != expected) {
                    throw new IllegalStateException("Two slices of " + method + " returned the same map key, and"
                            + " keeping one value would lose the other. Name a merger that combines the maps, with"
                            + " merger = ...");
                }
            }
        }
        return union;
    }

    /** Returns the result to take the ordering from. An empty one is often a constant that has none. */
    private static @Nullable Object modelAmong(@Nullable Object[] results) {
        Object model = null;
        for (Object result : results) {
            if (result != null) {
                if (!(result instanceof Map<?, ?> map ? map.isEmpty() : ((Set<?>) result).isEmpty())) {
                    return result;
                }
                model = model == null ? result : model;
            }
        }
        return model;
    }
}
