package dev.fanout;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import kotlin.internal.LowPriorityInOverloadResolution;
import org.jspecify.annotations.Nullable;

/**
 * The settings for a fan-out, and the operations that run it. A plan is immutable, so it can be kept and shared.
 *
 * <p>A {@code Collection} is read once, at the call. A {@code Stream} or any other {@code Iterable} is pulled as slots
 * free up, on the calling thread, and a stream is closed afterwards; {@code toMap} and {@code mapAsync} read it whole
 * first. With no items the task is never called. Settings may come in any order, so a pair that cannot work is an
 * {@code IllegalStateException} from the operation.
 */
@SuppressWarnings("FunctionalInterfaceClash") // Each language has a rule that picks one overload.
public interface Plan {

    /** Returns a plan with this failure policy instead of {@link FailurePolicy#STOP}. */
    Plan onFailure(FailurePolicy policy);

    /** Returns a plan whose calls take at most this long, waiting included. */
    Plan timeout(Duration timeout);

    /** Returns a plan whose slices run for at most this long. */
    Plan sliceTimeout(Duration timeout);

    /** Returns a plan with this transaction policy instead of {@link TransactionPolicy#JOIN}. */
    Plan transaction(TransactionPolicy policy);

    /** Returns a plan whose slices count towards the named {@link SharedLimit}. */
    Plan sharedLimit(String name);

    /** Returns a plan that tries a slice this many more times if it is refused for overload. It needs a shared limit. */
    Plan overloadRetries(int retries);

    /** Returns a plan that may run a slow slice up to this many more times at once. The first success wins. */
    Plan hedges(int hedges);

    /** Returns a plan whose items count by this weight towards a {@code weight-rate} and {@link #batchWeight}. */
    <T extends @Nullable Object> Plan weight(ToDoubleFunction<T> weight);

    /** Returns a plan whose {@code mapBatches} ends a batch before it would pass this {@link #weight}. */
    Plan batchWeight(long weight);

    /** Returns a plan whose items with equal keys start in input order, one at a time. */
    default <T extends @Nullable Object> Plan key(Function<T, ? extends @Nullable Object> key) {
        return key(key, 1);
    }

    /** Returns a plan whose items with equal keys start in input order, {@code perKey} at a time. */
    <T extends @Nullable Object> Plan key(Function<T, ? extends @Nullable Object> key, int perKey);

    /**
     * Returns a plan that tells the consumer, one report at a time, as slices finish and before the call ends. With a
     * {@link #timeout} the consumer runs on another thread, without the caller's context, so that it cannot delay the
     * timeout; its last report may then come after the end.
     */
    Plan onProgress(Consumer<Progress> consumer);

    /** Returns one result per item, in input order. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> List<R> map(
            Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) throws E {
        return map(items, (KotlinLambda.Task<? super T, ? extends R>) task);
    }

    /** As {@code map} over an {@code Iterable}. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> List<R> map(
            Stream<T> items, FanOut.Task<? super T, ? extends R, E> task) throws E {
        try (items) {
            return map(once(items), task);
        }
    }

    /** Runs the action on each item and keeps nothing, so a lazy input runs in constant memory. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, E extends Exception> void forEach(
            Iterable<T> items, FanOut.Action<? super T, E> action) throws E {
        forEach(items, (KotlinLambda.Action<? super T>) action);
    }

    /** As {@code forEach} over an {@code Iterable}. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, E extends Exception> void forEach(
            Stream<T> items, FanOut.Action<? super T, E> action) throws E {
        try (items) {
            forEach(once(items), action);
        }
    }

    /** Returns each distinct item with its result, in first-seen order. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> Map<T, R> toMap(
            Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) throws E {
        return toMap(items, (KotlinLambda.Task<? super T, ? extends R>) task);
    }

    /** As {@code toMap} over an {@code Iterable}. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> Map<T, R> toMap(
            Stream<T> items, FanOut.Task<? super T, ? extends R, E> task) throws E {
        try (items) {
            return toMap(once(items), task);
        }
    }

    /** Runs the task on lists of at most {@code size} items, and concatenates the results in input order. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> List<R> mapBatches(
            Iterable<T> items, int size, FanOut.Task<? super List<T>, ? extends List<? extends R>, E> task) throws E {
        return mapBatches(items, size, (KotlinLambda.Task<? super List<T>, ? extends List<? extends R>>) task);
    }

    /** As {@code mapBatches} over an {@code Iterable}. */
    @LowPriorityInOverloadResolution
    default <T extends @Nullable Object, R extends @Nullable Object, E extends Exception> List<R> mapBatches(
            Stream<T> items, int size, FanOut.Task<? super List<T>, ? extends List<? extends R>, E> task) throws E {
        try (items) {
            return mapBatches(once(items), size, task);
        }
    }

    /** Runs every item whatever the failure policy, and returns how each ended. An item's exception throws nothing. */
    <T extends @Nullable Object, R extends @Nullable Object> List<Outcome<T, R>> settle(
            Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task);

    /** As {@code settle} over an {@code Iterable}. */
    default <T extends @Nullable Object, R extends @Nullable Object> List<Outcome<T, R>> settle(
            Stream<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        try (items) {
            return settle(once(items), task);
        }
    }

    /**
     * Returns the first success in time, having interrupted and awaited the rest.
     *
     * @throws FanOutException if no item succeeds
     */
    <T extends @Nullable Object, R extends @Nullable Object> R first(
            Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task);

    /** As {@code first} over an {@code Iterable}. */
    default <T extends @Nullable Object, R extends @Nullable Object> R first(
            Stream<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        try (items) {
            return first(once(items), task);
        }
    }

    /** Returns a future of one result per item. An item holds its slot, but no thread, until its stage completes. */
    <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<List<R>> mapAsync(
            Iterable<T> items, FanOut.Task<? super T, ? extends CompletionStage<? extends R>, ?> task);

    /** As {@code mapAsync} over an {@code Iterable}. */
    default <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<List<R>> mapAsync(
            Stream<T> items, FanOut.Task<? super T, ? extends CompletionStage<? extends R>, ?> task) {
        try (items) {
            return mapAsync(once(items), task);
        }
    }

    /** Returns the results as a lazy, ordered stream. A failure is thrown, as it is, where the stream is read. */
    <T extends @Nullable Object, R extends @Nullable Object> Stream<R> stream(
            Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task);

    /** As {@code stream} over an {@code Iterable}. */
    default <T extends @Nullable Object, R extends @Nullable Object> Stream<R> stream(
            Stream<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        try {
            return this.<T, R>stream(once(items), task).onClose(items::close);
        } catch (Throwable failure) {
            items.close();
            throw failure;
        }
    }

    /** Returns the results of different tasks, in their order. */
    <R extends @Nullable Object> List<R> all(List<? extends Callable<? extends R>> tasks) throws Exception;

    /** Runs two branches and combines their results on the calling thread. Neither can be skipped. */
    @LowPriorityInOverloadResolution
    default <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object, E extends Exception>
            R zip(
                    FanOut.Branch<A, ? extends E> a,
                    FanOut.Branch<B, ? extends E> b,
                    BiFunction<? super A, ? super B, ? extends R> combiner)
                    throws E {
        return zip((KotlinLambda.Branch<A>) a, (KotlinLambda.Branch<B>) b, combiner);
    }

    /** Runs three branches and combines their results on the calling thread. None can be skipped. */
    @LowPriorityInOverloadResolution
    default <
                    A extends @Nullable Object,
                    B extends @Nullable Object,
                    C extends @Nullable Object,
                    R extends @Nullable Object,
                    E extends Exception>
            R zip(
                    FanOut.Branch<A, ? extends E> a,
                    FanOut.Branch<B, ? extends E> b,
                    FanOut.Branch<C, ? extends E> c,
                    FanOut.Combiner<? super A, ? super B, ? super C, ? extends R> combiner)
                    throws E {
        return zip((KotlinLambda.Branch<A>) a, (KotlinLambda.Branch<B>) b, (KotlinLambda.Branch<C>) c, combiner);
    }

    // The same operations with no exception type; see KotlinLambda.

    /** For Kotlin. */
    <T extends @Nullable Object, R extends @Nullable Object> List<R> map(
            Iterable<T> items, KotlinLambda.Task<? super T, ? extends R> task);

    /** For Kotlin. */
    default <T extends @Nullable Object, R extends @Nullable Object> List<R> map(
            Stream<T> items, KotlinLambda.Task<? super T, ? extends R> task) {
        try (items) {
            return map(once(items), task);
        }
    }

    /** For Kotlin. */
    <T extends @Nullable Object> void forEach(Iterable<T> items, KotlinLambda.Action<? super T> action);

    /** For Kotlin. */
    default <T extends @Nullable Object> void forEach(Stream<T> items, KotlinLambda.Action<? super T> action) {
        try (items) {
            forEach(once(items), action);
        }
    }

    /** For Kotlin. */
    <T extends @Nullable Object, R extends @Nullable Object> Map<T, R> toMap(
            Iterable<T> items, KotlinLambda.Task<? super T, ? extends R> task);

    /** For Kotlin. */
    default <T extends @Nullable Object, R extends @Nullable Object> Map<T, R> toMap(
            Stream<T> items, KotlinLambda.Task<? super T, ? extends R> task) {
        try (items) {
            return toMap(once(items), task);
        }
    }

    /** For Kotlin. */
    <T extends @Nullable Object, R extends @Nullable Object> List<R> mapBatches(
            Iterable<T> items, int size, KotlinLambda.Task<? super List<T>, ? extends List<? extends R>> task);

    /** For Kotlin. */
    default <T extends @Nullable Object, R extends @Nullable Object> List<R> mapBatches(
            Stream<T> items, int size, KotlinLambda.Task<? super List<T>, ? extends List<? extends R>> task) {
        try (items) {
            return mapBatches(once(items), size, task);
        }
    }

    /** For Kotlin. */
    <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> R zip(
            KotlinLambda.Branch<A> a, KotlinLambda.Branch<B> b, BiFunction<? super A, ? super B, ? extends R> combiner);

    /** For Kotlin. */
    <A extends @Nullable Object, B extends @Nullable Object, C extends @Nullable Object, R extends @Nullable Object>
            R zip(
                    KotlinLambda.Branch<A> a,
                    KotlinLambda.Branch<B> b,
                    KotlinLambda.Branch<C> c,
                    FanOut.Combiner<? super A, ? super B, ? super C, ? extends R> combiner);

    @SuppressWarnings("StreamToIterable") // The engine iterates it once.
    private static <T extends @Nullable Object> Iterable<T> once(Stream<T> items) {
        return items::iterator;
    }
}
