package dev.fanout.internal.shape;

import dev.fanout.Items;
import dev.fanout.Previous;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Slices;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;

/** How one method's arguments become slices, and how a slice becomes arguments again. */
public final class Splitter {

    /** What to do with equal items. */
    public enum Repeats {
        KEEP,
        /** Put them in one slice, so that no two slices return the same map key for them. */
        GROUP,
        DROP
    }

    private static final String SPLITTABLE = "a List, Set, Collection, Iterable, Map, Stream or array";

    private final ItemsParameter[] items;
    private final @Nullable MethodParameter previous;

    private Splitter(List<ItemsParameter> items, @Nullable MethodParameter previous) {
        this.items = items.toArray(ItemsParameter[]::new);
        this.previous = previous;
    }

    /** Finds the parameters to split, with type variables resolved against {@code targetClass}. */
    public static Splitter of(Method method, Class<?> targetClass) {
        List<ItemsParameter> marked = new ArrayList<>();
        List<ItemsParameter> candidates = new ArrayList<>();
        MethodParameter previous = null;
        for (MethodParameter parameter : new AnnotatedMethod(method).getMethodParameters()) {
            int position = parameter.getParameterIndex();
            ResolvableType type =
                    Types.withErasedComponent(ResolvableType.forMethodParameter(method, position, targetClass));
            boolean isMarked = parameter.hasParameterAnnotation(Items.class);
            if (parameter.hasParameterAnnotation(Previous.class)) {
                if (previous != null || isMarked) {
                    throw new Misuse(
                            isMarked
                                    ? "one parameter has both @Items and @Previous"
                                    : "several parameters have @Previous",
                            "put @Previous on one parameter, and not on the one to split");
                }
                previous = parameter.withContainingClass(targetClass);
            } else if (ItemsParameter.canSplit(type.toClass())) {
                (isMarked ? marked : candidates).add(new ItemsParameter(position, type));
            } else if (isMarked) {
                throw new Misuse(
                        "its @Items parameter " + nameOf(method, position) + " has the type " + Types.shortName(type)
                                + ", which cannot be split",
                        "declare it as " + SPLITTABLE);
            }
        }
        return new Splitter(marked.isEmpty() ? theOnly(candidates, method) : marked, previous);
    }

    private static List<ItemsParameter> theOnly(List<ItemsParameter> candidates, Method method) {
        if (candidates.isEmpty()) {
            throw new Misuse(
                    "it has no parameter that can be split",
                    "take the items as " + SPLITTABLE + ", or use the FanOut bean for a per-item function");
        }
        if (candidates.size() > 1) {
            throw new Misuse(
                    "several parameters could be split: "
                            + candidates.stream()
                                    .map(each -> nameOf(method, each.position()))
                                    .collect(Collectors.joining(", ")),
                    "mark the one to split with @Items, or mark several to cut them in step");
        }
        return candidates;
    }

    private static String nameOf(Method method, int position) {
        return "'" + method.getParameters()[position].getName() + "'";
    }

    /** Returns the positions of the parameters that are split. */
    public int[] positions() {
        return Stream.of(items).mapToInt(ItemsParameter::position).toArray();
    }

    public @Nullable MethodParameter previous() {
        return previous;
    }

    /**
     * Reads the caller's arguments, or returns null if the input is null or empty and can be handed on as it is. A lazy
     * input is read whole where its slices depend on all of it, or where {@code mayPull} is false.
     *
     * @throws IllegalArgumentException if several inputs differ in size
     */
    public @Nullable Input split(
            @Nullable Object[] arguments, int batchSize, Repeats repeats, boolean mayPull, Object method) {
        ItemsParameter first = items[0];
        Object argument = arguments[first.position()];
        if (argument != null && mayPull && items.length == 1 && repeats == Repeats.KEEP && first.isLazy(argument)) {
            return first.pull(argument, batchSize);
        }
        Column column = items.length == 1 ? first.read(argument) : readInStep(arguments, method);
        if (column.size() == 0) {
            // A lazy input has been used up by now, so the method gets a fresh, empty one.
            return Stream.of(items).anyMatch(each -> each.isLazy(arguments[each.position()]))
                    ? Slices.whole(column)
                    : null;
        }
        return switch (first.mayRepeatItems() ? repeats : Repeats.KEEP) {
            case KEEP -> Slices.of(column, batchSize);
            case GROUP -> Slices.withRepeatsTogether(column, batchSize);
            // Rows that agree only in their first column are not repeats.
            case DROP -> items.length == 1 ? Slices.withoutRepeats(column, batchSize) : Slices.of(column, batchSize);
        };
    }

    private Column readInStep(@Nullable Object[] arguments, Object method) {
        List<Column> columns = Stream.of(items)
                .map(each -> each.read(arguments[each.position()]))
                .toList();
        List<Integer> sizes = columns.stream().map(Column::size).toList();
        if (Set.copyOf(sizes).size() > 1) {
            throw new IllegalArgumentException("The @Items parameters of " + method
                    + " are cut in step, so they need equal sizes, but theirs are " + sizes);
        }
        return new Columns(columns);
    }

    /** Puts a slice in the place of the whole among a call's arguments. */
    public void put(@Nullable Object slice, @Nullable Object[] arguments) {
        if (items.length == 1) {
            arguments[items[0].position()] = slice;
            return;
        }
        for (int i = 0; i < items.length; i++) {
            arguments[items[i].position()] = ((Object[]) Objects.requireNonNull(slice))[i];
        }
    }

    public int previousPosition() {
        return Objects.requireNonNull(previous).getParameterIndex();
    }

    /** Closes the stream that was split, if there is one: the method only ever sees its slices. */
    public void close(@Nullable Object[] arguments) {
        ItemsParameter first = items[0];
        if (first.isLazy(arguments[first.position()]) && arguments[first.position()] instanceof Stream<?> stream) {
            stream.close();
        }
    }
}
