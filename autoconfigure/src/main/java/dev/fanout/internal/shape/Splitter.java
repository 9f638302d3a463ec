package dev.fanout.internal.shape;

import dev.fanout.Items;
import dev.fanout.Previous;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Columns;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Slices;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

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

    /** By name, as their libraries are optional. */
    private static final Set<String> ACKNOWLEDGE_EVERY_ITEM = Set.of(
            "org.springframework.kafka.support.Acknowledgment",
            "org.apache.kafka.clients.consumer.Consumer",
            "org.springframework.pulsar.listener.Acknowledgement",
            "io.awspring.cloud.sqs.listener.acknowledgement.BatchAcknowledgement");

    private final ItemsParameter[] items;
    private final @Nullable MethodParameter previous;

    private Splitter(List<ItemsParameter> items, @Nullable MethodParameter previous) {
        this.items = items.toArray(ItemsParameter[]::new);
        this.previous = previous;
    }

    /**
     * Finds the parameters to split, with type variables resolved against {@code targetClass}.
     *
     * @param chosen their positions; if empty, the signature decides
     */
    public static Splitter of(Method method, Class<?> targetClass, List<Integer> chosen) {
        if (chosen.stream().anyMatch(position -> position < 0 || position >= Types.parameterCount(method))) {
            throw new Misuse(
                    "its items property is " + chosen + ", but it has " + Types.parameterCount(method) + " parameters",
                    "give the position of the parameter to split, counted from 0");
        }
        List<Parameter> marked = new ArrayList<>();
        List<Parameter> unmarked = new ArrayList<>();
        MethodParameter previous = null;
        for (MethodParameter each : new AnnotatedMethod(method).getMethodParameters()) {
            int position = each.getParameterIndex();
            Parameter parameter = new Parameter(
                    position,
                    method.getParameters()[position].getName(),
                    Types.withErasedComponent(ResolvableType.forMethodParameter(method, position, targetClass)));
            checkIsNoAcknowledgment(parameter);
            boolean isMarked = chosen.isEmpty() ? each.hasParameterAnnotation(Items.class) : chosen.contains(position);
            if (!each.hasParameterAnnotation(Previous.class)) {
                (isMarked ? marked : unmarked).add(parameter);
            } else if (previous != null || isMarked) {
                throw new Misuse(
                        isMarked ? "one parameter has both @Items and @Previous" : "several parameters have @Previous",
                        "put @Previous on one parameter, and not on the one to split");
            } else {
                previous = each.withContainingClass(targetClass);
            }
        }
        List<Parameter> split = marked.isEmpty() ? List.of(inferItems(unmarked, method, targetClass)) : marked;
        return new Splitter(split.stream().map(Parameter::toItems).toList(), previous);
    }

    private static void checkIsNoAcknowledgment(Parameter parameter) {
        if (ClassUtils.getAllInterfacesForClassAsSet(parameter.type().toClass()).stream()
                .anyMatch(type -> ACKNOWLEDGE_EVERY_ITEM.contains(type.getName()))) {
            throw new Misuse(
                    "its parameter " + parameter + " acknowledges the whole input, so the first slice would"
                            + " acknowledge items that have not run",
                    "move the work to a method of another bean, annotate that, and acknowledge once it has returned");
        }
    }

    /** Guesses only where no other parameter could be the one that the user means. */
    private static Parameter inferItems(List<Parameter> parameters, Method method, Class<?> targetClass) {
        List<Parameter> candidates = parameters.stream()
                .filter(each -> each.canSplit()
                        || Collection.class.isAssignableFrom(each.type().toClass()))
                .toList();
        if (candidates.isEmpty()) {
            throw parameters.stream()
                    .filter(each -> Types.plainFormOf(each.type()) != null)
                    .findFirst()
                    .map(Parameter::cannotSplit)
                    .orElseGet(() -> nothingToSplit(method, targetClass));
        }
        if (candidates.size() > 1) {
            throw new Misuse(
                    "several parameters could be split: "
                            + candidates.stream().map(Parameter::toString).collect(Collectors.joining(", ")),
                    candidates.stream()
                                    .filter(each -> !each.canSplit())
                                    .map(each -> "to split " + each + ", "
                                            + each.cannotSplit().action() + "; then ")
                                    .findFirst()
                                    .orElse("")
                            + "mark the one to split with @Items, or mark several to cut them in step");
        }
        Parameter only = candidates.getFirst();
        Class<?> type = only.type().toClass();
        if (type == byte[].class
                || type == char[].class
                || (Containers.isMap(type) && Types.parameterCount(method) > 1)) {
            throw new Misuse(
                    "its " + Types.shortName(only.type()) + " parameter " + only + " may be one value, not the items",
                    "mark it with @Items if it is to be split. Otherwise " + perItemAdvice(method, targetClass));
        }
        return only;
    }

    private static Misuse nothingToSplit(Method method, Class<?> targetClass) {
        return new Misuse(
                "it has no parameter that can be split",
                "take the items as " + SPLITTABLE + ", or " + perItemAdvice(method, targetClass));
    }

    private static String perItemAdvice(Method method, Class<?> targetClass) {
        String bean = StringUtils.uncapitalize(targetClass.getSimpleName());
        String task = Types.parameterCount(method) == 1
                ? bean + "::" + method.getName()
                : "item -> " + bean + "." + method.getName() + "(...)";
        return "remove the annotation and call the method for each item through the FanOut bean: fanOut.limited(8)."
                + (method.getReturnType() == void.class ? "forEach" : "map") + "(items, " + task + "). To limit how"
                + " many callers run it at once, use @ConcurrencyLimit from Spring Framework 7";
    }

    private record Parameter(int position, String name, ResolvableType type) {

        boolean canSplit() {
            return ItemsParameter.canSplit(type.toClass());
        }

        ItemsParameter toItems() {
            if (!canSplit()) {
                throw cannotSplit();
            }
            return new ItemsParameter(position, type);
        }

        Misuse cannotSplit() {
            return new Misuse(
                    "its parameter " + this + " has the type " + Types.shortName(type) + ", which cannot be split",
                    "declare it as " + Objects.requireNonNullElse(Types.plainFormOf(type), SPLITTABLE));
        }

        @Override
        public String toString() {
            return "'" + name + "'";
        }
    }

    /** Returns the type of what {@code #item} stands for, or {@code Object} if the signature does not say. */
    public Class<?> itemType() {
        return items[0].itemType();
    }

    /** Whether every slice gets the caller's own argument at this position. */
    public boolean isShared(int position) {
        for (ItemsParameter each : items) {
            if (each.position() == position) {
                return false;
            }
        }
        return previous == null || previous.getParameterIndex() != position;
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
            @Nullable Object[] arguments, Batching batching, Repeats repeats, boolean mayPull, Object method) {
        ItemsParameter first = items[0];
        Object argument = arguments[first.position()];
        if (argument != null && mayPull && items.length == 1 && repeats == Repeats.KEEP && first.isLazy(argument)) {
            return first.pull(argument, batching);
        }
        Column column = items.length == 1 ? first.read(argument) : readInStep(arguments, method);
        if (column.size() == 0) {
            // A lazy input has been used up by now, so the method gets a fresh, empty one.
            return Stream.of(items).anyMatch(each -> each.isLazy(arguments[each.position()]))
                    ? Slices.whole(column, 0)
                    : null;
        }
        return switch (first.mayRepeatItems(argument) ? repeats : Repeats.KEEP) {
            case KEEP -> Slices.of(column, batching);
            case GROUP -> Slices.withRepeatsTogether(column, batching);
            // Rows that agree only in their first column are not repeats.
            case DROP -> items.length == 1 ? Slices.withoutRepeats(column, batching) : Slices.of(column, batching);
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

    /** Gives the caller's arguments the changes that slices made to theirs. */
    public void writeBack(Slices slices, @Nullable Object[] arguments) {
        slices.writeBack(
                items.length == 1
                        ? Objects.requireNonNull(arguments[items[0].position()])
                        : Stream.of(items)
                                .map(each -> arguments[each.position()])
                                .toArray());
    }

    /** Closes the stream that was split, if there is one: the method only ever sees its slices. */
    public void close(@Nullable Object[] arguments) {
        ItemsParameter first = items[0];
        if (first.isLazy(arguments[first.position()]) && arguments[first.position()] instanceof Stream<?> stream) {
            stream.close();
        }
    }
}
