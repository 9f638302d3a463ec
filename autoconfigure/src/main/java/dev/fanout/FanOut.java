package dev.fanout;

import org.jspecify.annotations.Nullable;

/**
 * The bean that fans out lambdas, for self-calls and per-item functions.
 *
 * <pre>{@code
 * List<Quote> quotes = fanOut.limited(8).map(skus, client::quote);
 * }</pre>
 */
public interface FanOut {

    /** Returns a plan that runs one item at a time, as {@link Series} does. */
    SeriesPlan series();

    /** Returns a plan that runs all items at once, as {@link Parallel} does. */
    Plan parallel();

    /** Returns a plan that has at most {@code limit} items in flight, as {@link Limited} does. */
    Plan limited(int limit);

    /** A function that may throw a checked exception. */
    @FunctionalInterface
    interface Task<T extends @Nullable Object, R extends @Nullable Object, E extends Exception>
            extends KotlinLambda.Task<T, R> {
        @Override
        R apply(T item) throws E;
    }

    /** A consumer that may throw a checked exception. */
    @FunctionalInterface
    interface Action<T extends @Nullable Object, E extends Exception> extends KotlinLambda.Action<T> {
        @Override
        void accept(T item) throws E;
    }

    /** A supplier that may throw a checked exception. */
    @FunctionalInterface
    interface Branch<R extends @Nullable Object, E extends Exception> extends KotlinLambda.Branch<R> {
        @Override
        R get() throws E;
    }

    /** One step of {@link SeriesPlan#reduce}. */
    @FunctionalInterface
    interface Step<T extends @Nullable Object, R extends @Nullable Object, E extends Exception>
            extends KotlinLambda.Step<T, R> {
        @Override
        R apply(R previous, T item) throws E;
    }

    /** Combines the results of three branches. */
    @FunctionalInterface
    interface Combiner<
            A extends @Nullable Object,
            B extends @Nullable Object,
            C extends @Nullable Object,
            R extends @Nullable Object> {
        R apply(A a, B b, C c);
    }
}
