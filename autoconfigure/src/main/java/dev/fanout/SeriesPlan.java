package dev.fanout;

import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import kotlin.internal.LowPriorityInOverloadResolution;
import org.jspecify.annotations.Nullable;

/** A {@link Plan} that runs one item at a time, and so can pass each result to the next step. */
@SuppressWarnings("FunctionalInterfaceClash") // Each language has a rule that picks one overload.
public interface SeriesPlan extends Plan {

    @Override
    SeriesPlan onFailure(FailurePolicy policy);

    @Override
    SeriesPlan timeout(Duration timeout);

    @Override
    SeriesPlan sliceTimeout(Duration timeout);

    @Override
    SeriesPlan transaction(TransactionPolicy policy);

    @Override
    SeriesPlan sharedLimit(String name);

    @Override
    SeriesPlan overloadRetries(int retries);

    @Override
    <T extends @Nullable Object> SeriesPlan weight(ToDoubleFunction<T> weight);

    @Override
    SeriesPlan batchWeight(long weight);

    @Override
    SeriesPlan onProgress(Consumer<Progress> consumer);

    /** Gives each step the last successful result, starting from {@code seed}, and returns the final one. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> R reduce(
            Iterable<T> items, R seed, FanOut.Step<? super T, R, E> step) throws E {
        return reduce(items, seed, (KotlinLambda.Step<? super T, R>) step);
    }

    /** As {@link #reduce(Iterable, Object, FanOut.Step)}, over a stream. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> R reduce(
            Stream<T> items, R seed, FanOut.Step<? super T, R, E> step) throws E {
        try (items) {
            return reduce(once(items), seed, step);
        }
    }

    // The same operations with no exception type; see KotlinLambda.

    /** For Kotlin. */
    <T extends @Nullable Object, R extends @Nullable Object> R reduce(
            Iterable<T> items, R seed, KotlinLambda.Step<? super T, R> step);

    /** For Kotlin. */
    default <T extends @Nullable Object, R extends @Nullable Object> R reduce(
            Stream<T> items, R seed, KotlinLambda.Step<? super T, R> step) {
        try (items) {
            return reduce(once(items), seed, step);
        }
    }

    @SuppressWarnings("StreamToIterable") // The engine iterates it once.
    private static <T extends @Nullable Object> Iterable<T> once(Stream<T> items) {
        return items::iterator;
    }
}
