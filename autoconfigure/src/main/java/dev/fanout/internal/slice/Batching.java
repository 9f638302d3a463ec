package dev.fanout.internal.slice;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a slice ends: at {@code size} items, or before the item that would take it past {@code maxWeight}.
 *
 * @param weigher gives an item's weight, and is asked once for each; without it, every item weighs 1
 * @param method names the call in messages
 */
public record Batching(
        int size, @Nullable Function<@Nullable Object, @Nullable Object> weigher, double maxWeight, Object method) {

    public static Batching of(int size) {
        return new Batching(size, null, Double.POSITIVE_INFINITY, "");
    }

    /** Whether a slice that has these items and this weight can take one more. An empty slice takes any item. */
    boolean hasRoom(int items, double weight, double nextWeight) {
        return items == 0 || (items < size && weight + nextWeight <= maxWeight);
    }

    double weigh(@Nullable Object item, long position) {
        if (weigher == null) {
            return 1;
        }
        Object weight;
        try {
            weight = weigher.apply(item);
        } catch (RuntimeException failure) {
            throw badWeight(position, "could not be worked out", failure);
        }
        if (!(weight instanceof Number number)) {
            throw badWeight(
                    position,
                    weight == null ? "is null" : "is a " + weight.getClass().getSimpleName(),
                    null);
        }
        double value = number.doubleValue();
        if (value < 0 || !Double.isFinite(value)) {
            throw badWeight(position, "is " + value, null);
        }
        return value;
    }

    private IllegalArgumentException badWeight(long position, String problem, @Nullable Throwable cause) {
        return new IllegalArgumentException(
                "The weight of the item at position " + position + " in " + method + " " + problem
                        + ". Make it a finite number of at least 0 for every item.",
                cause);
    }
}
