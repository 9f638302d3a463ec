package dev.fanout.internal.shape;

import dev.fanout.FanOutException;
import dev.fanout.Merger;
import dev.fanout.internal.slice.Joiner;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Combines a method's results with a {@link Merger} of the user's choice. */
public final class Merging {

    private Merging() {}

    /** Returns a joiner that folds the results with {@code merger}, whose class says what it merges. */
    @SuppressWarnings("unchecked")
    public static Joiner with(ResultShape result, Merger<?> merger, Object method) {
        checkFits(result, ClassUtils.getUserClass(merger));
        Merger<Object> fold = (Merger<Object>) merger;
        return kept -> {
            Object merged = null;
            for (Object value : kept) {
                if (value != null) {
                    merged = merged == null ? value : checkMerged(fold.merge(merged, value), method);
                }
            }
            return kept.length > 0 ? merged : resultOfNoSlices(result, merger, method);
        };
    }

    private static Object checkMerged(@Nullable Object merged, Object method) {
        if (merged == null) {
            throw new IllegalStateException("The merger of " + method + " returned null, which would lose the results"
                    + " so far. Return a value that covers both of its arguments.");
        }
        return merged;
    }

    private static void checkFits(ResultShape result, Class<?> merger) {
        String value = Types.shortName(result.value());
        if (result.isVoid() || result.isStreaming()) {
            throw new Misuse(
                    "it names a merger, but returns " + value + ", which has no values to merge", "remove the merger");
        }
        if (!fits(result, merger)) {
            Class<?> boxed =
                    ClassUtils.resolvePrimitiveIfNecessary(result.value().toClass());
            throw new Misuse(
                    "its merger " + merger.getSimpleName() + " cannot merge " + value + " values",
                    "name a Merger<" + (result.value().toClass().isPrimitive() ? boxed.getSimpleName() : value) + ">");
        }
    }

    /** Whether a merger of this class takes the result's values. */
    public static boolean fits(ResultShape result, Class<?> merger) {
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(result.value().toClass());
        ResolvableType merged = ResolvableType.forClass(Merger.class, merger).getGeneric(0);
        return merger == Merger.Sum.class
                ? boxed == Integer.class || boxed == Long.class
                : merged.toClass().isAssignableFrom(boxed) && genericsAgree(merged, result.value());
    }

    private static boolean genericsAgree(ResolvableType merged, ResolvableType value) {
        return !merged.hasGenerics()
                || merged.hasUnresolvableGenerics()
                || value.hasUnresolvableGenerics()
                || merged.isAssignableFrom(value);
    }

    /** Every slice was skipped, so there is nothing to merge. */
    private static @Nullable Object resultOfNoSlices(ResultShape result, Merger<?> merger, Object method) {
        Class<?> type = result.value().toClass();
        if (merger instanceof Merger.Sum) {
            return type == int.class || type == Integer.class ? (Object) 0 : (Object) 0L;
        }
        if (type.isPrimitive()) {
            throw new FanOutException("No slice of " + method + " succeeded, so it has no " + type + " to return");
        }
        Joiner builtIn = Joiners.byType(result, method);
        if (builtIn != null) {
            return builtIn.join(new Object[0]);
        }
        return type == Optional.class ? Optional.empty() : null;
    }
}
