package dev.fanout.internal.job;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Slices;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the engine needs for one call.
 *
 * @param code equal for calls that run the same code: those of one method, or of one lambda given to a plan
 */
public record Job(
        CallName name,
        CallSettings settings,
        Input input,
        Supplier<Body> bodies,
        Completion completion,
        Joiner joiner,
        Goal goal,
        Object code) {

    /** Creates the job of a method. */
    public Job(
            CallName name,
            CallSettings settings,
            Input input,
            Supplier<Body> bodies,
            Completion completion,
            Joiner joiner,
            Goal goal) {
        this(name, settings, input, bodies, completion, joiner, goal, name);
    }

    /** The user's code. Each thread gets one from {@link #bodies}, and runs one slice at a time through it. */
    @FunctionalInterface
    public interface Body {
        @Nullable
        Object run(@Nullable Object argument) throws Throwable;
    }

    /** When a slice has really ended. */
    public enum Completion {
        /** When the body returns. */
        RETURN,
        /** When the {@code CompletionStage} that it returns completes. The stage is the user's, and never cancelled. */
        STAGE,
        /** When the {@code CompletableFuture} that it returns completes. Cancelling that future ends the work. */
        SUBSCRIPTION
    }

    /** What the caller is after. */
    public enum Goal {
        /** The joined results, subject to the failure policy. */
        RESULTS,
        /** The result of the first slice to succeed. */
        FIRST_SUCCESS,
        /** The {@link dev.fanout.FanOutReport}, whatever failed. */
        REPORT
    }

    /** Returns a copy that runs and combines its slices in another way. */
    public Job with(Supplier<Body> otherBodies, Joiner otherJoiner) {
        return new Job(name, settings, input, otherBodies, completion, otherJoiner, goal, code);
    }

    public boolean isAsync() {
        return completion != Completion.RETURN;
    }

    public FailurePolicy policy() {
        return goal == Goal.RESULTS ? settings.onFailure() : FailurePolicy.COLLECT;
    }

    /** Whether the other slices still run after this failure. */
    public boolean goesOnAfter(Throwable failure) {
        return !(failure instanceof Error) && (policy() == FailurePolicy.COLLECT || policy() == FailurePolicy.SKIP);
    }

    /** Returns the number of slices, or the most that there could be. */
    public int maxSlices() {
        return input instanceof Slices slices ? slices.count() : Integer.MAX_VALUE;
    }
}
