package dev.fanout.internal.shape;

import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Joiner;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Joins the result types that need no merger. */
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
                            + ", so there is no telling what to join the results into",
                    "return a " + result.value().toClass().getSimpleName() + ", or name a Merger with merger = ...");
        }
        return joiner;
    }

    static @Nullable Joiner byType(ResultShape result, Object method) {
        Class<?> type = result.value().toClass();
        if (result.isVoid()) {
            return Joiner.NOTHING;
        }
        if (result.arrival().isStreaming() || (Containers.isSequence(type) && type.isAssignableFrom(ArrayList.class))) {
            return Concatenation.LIST;
        }
        if (type == Stream.class) {
            return new Concatenation(List::stream, list -> list);
        }
        if (Containers.isSequence(type)) {
            Function<List<@Nullable Object>, Object> sequence = elements -> {
                Collection<@Nullable Object> joined = Containers.sequences(type).apply(elements.size());
                joined.addAll(elements);
                return joined;
            };
            return new Concatenation(sequence, sequence);
        }
        if (type.isArray()) {
            return kept -> concatenateArrays(type, kept);
        }
        if (Containers.isSet(type)) {
            return kept -> uniteSets(result.value(), kept);
        }
        return result.isMap() ? kept -> uniteMaps(result.value(), kept, method) : null;
    }

    /** Names the nearest type that can be joined, for one that cannot. */
    public static String joinableFormOf(ResolvableType value) {
        Class<?> type = value.toClass();
        if (Future.class.isAssignableFrom(type) || CompletionStage.class.isAssignableFrom(type)) {
            return "a CompletableFuture of a List";
        }
        if (type.getName().endsWith("Publisher")) {
            return "a Flux";
        }
        if (BaseStream.class.isAssignableFrom(type) || Iterator.class.isAssignableFrom(type)) {
            return "a Stream";
        }
        if (Map.class.isAssignableFrom(type)) {
            return "a Map";
        }
        return Iterable.class.isAssignableFrom(type) || type == Object.class
                ? "a List"
                : "List<" + Types.shortName(value) + ">";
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

    private static Object uniteSets(ResolvableType declared, @Nullable Object[] sets) {
        Collection<@Nullable Object> union =
                Containers.sets(declared, modelAmong(sets)).apply(sets.length);
        for (Object set : sets) {
            if (set != null) {
                union.addAll((Set<?>) set);
            }
        }
        return union;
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
