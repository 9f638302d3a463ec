package dev.fanout;

import org.jspecify.annotations.Nullable;

/**
 * The lambda types of {@link FanOut} without their exception type, which Kotlin cannot infer. No program needs to name
 * them.
 *
 * <p>An operation that declares its lambda's exception has two overloads. Java picks the one that declares it, as its
 * lambda type is a subtype of the one here. Kotlin picks the other, as the first is marked as low in priority. That
 * mark is the one that Kotlin's own libraries use, and neither javac nor the JVM needs its class.
 */
public final class KotlinLambda {

    private KotlinLambda() {}

    /** See {@link FanOut.Task}. */
    @FunctionalInterface
    public interface Task<T extends @Nullable Object, R extends @Nullable Object> {
        R apply(T item) throws Exception;
    }

    /** See {@link FanOut.Action}. */
    @FunctionalInterface
    public interface Action<T extends @Nullable Object> {
        void accept(T item) throws Exception;
    }

    /** See {@link FanOut.Branch}. */
    @FunctionalInterface
    public interface Branch<R extends @Nullable Object> {
        R get() throws Exception;
    }

    /** See {@link FanOut.Step}. */
    @FunctionalInterface
    public interface Step<T extends @Nullable Object, R extends @Nullable Object> {
        R apply(R previous, T item) throws Exception;
    }
}
