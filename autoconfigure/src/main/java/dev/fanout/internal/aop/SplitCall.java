package dev.fanout.internal.aop;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.PartialFailure;
import dev.fanout.internal.reactor.CoroutineCalls;
import dev.fanout.internal.reactor.ReactiveCalls;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.PreviousResult;
import dev.fanout.internal.slice.Slices;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One call of a method, whose arguments have been split into {@code input}. */
@SuppressWarnings("ArrayRecordComponent") // Calls are never compared.
record SplitCall(MethodPlan plan, Input input, @Nullable Object[] arguments, SliceInvoker invoker) {

    /** Runs the call, or arranges for it to run, and returns the method's result. */
    @Nullable
    Object run(Engine engine) throws Throwable {
        return switch (plan.resultKind()) {
            case VALUE -> runBlocking(engine);
            case STREAM -> stream(engine);
            case FUTURE -> {
                Job job = job();
                yield engine.start(job, engine.originOf(job));
            }
            case MONO -> ReactiveCalls.mono(engine, this::job);
            case FLUX -> ReactiveCalls.flux(engine, job());
            case SUSPEND -> CoroutineCalls.mono(engine, this::job, arguments, trackChanges());
            case SUSPEND_FLOW -> CoroutineCalls.flux(engine, job(), arguments);
            case FLOW -> CoroutineCalls.flow(engine, job());
        };
    }

    private @Nullable Object runBlocking(Engine engine) throws Throwable {
        Runnable writeBack = trackChanges();
        try {
            return engine.run(job(), plan.mayThrowInterrupted());
        } finally {
            closeInput();
            writeBack.run();
        }
    }

    private Stream<?> stream(Engine engine) {
        try {
            return engine.stream(job()).onClose(this::closeInput);
        } catch (Throwable failure) {
            closeInput();
            throw failure;
        }
    }

    private Job job() {
        PreviousResult previous = plan.joiner() != null
                ? null
                : new PreviousResult(
                        arguments[plan.splitter().previousPosition()],
                        plan.settings().onFailure() == FailurePolicy.COLLECT);
        Job job = new Job(
                plan.name(),
                plan.settings(),
                input,
                () -> body(previous),
                plan.resultKind().completion(),
                Objects.requireNonNull(previous != null ? previous : plan.joiner()),
                Job.Goal.RESULTS);
        return SharedArguments.watch(job, plan.splitter(), arguments);
    }

    /** Each thread has its own body, so a body can reuse one array of arguments for all its slices. */
    private Job.Body body(@Nullable PreviousResult previous) {
        Splitter splitter = plan.splitter();
        ResultKind kind = plan.resultKind();
        @Nullable Object[] own = arguments.clone();
        return slice -> {
            splitter.put(slice, own);
            if (previous != null) {
                own[splitter.previousPosition()] = previous.get();
            }
            return switch (kind) {
                case VALUE, FUTURE, MONO, FLUX -> invoker.invoke(own);
                case STREAM -> readStream(own);
                case SUSPEND, SUSPEND_FLOW -> deferred(own.clone(), true);
                case FLOW -> deferred(own.clone(), false);
            };
        };
    }

    /** A slice's stream is read here, so that the reading is under the slice's timeout as well as in its slot. */
    private @Nullable Object readStream(@Nullable Object[] sliceArguments) throws Throwable {
        List<@Nullable Object> elements = new ArrayList<>();
        try (Stream<?> stream = (Stream<?>) invoker.invoke(sliceArguments)) {
            if (stream == null) {
                return null;
            }
            stream.forEachOrdered(elements::add);
        } catch (Throwable failure) {
            throw PartialFailure.after(elements, failure);
        }
        return elements;
    }

    /** Leaves the invocation to {@link CoroutineCalls}, which has the continuation that a suspend function takes last. */
    private Job.Body deferred(@Nullable Object[] sliceArguments, boolean suspends) {
        return continuation -> {
            if (suspends) {
                sliceArguments[sliceArguments.length - 1] = continuation;
            }
            return invoker.invoke(sliceArguments);
        };
    }

    /**
     * Starts recording the changes that slices make to their items, and returns the task that applies them to the
     * caller's.
     */
    private Runnable trackChanges() {
        if (!(input instanceof Slices slices) || plan.repeats() == Splitter.Repeats.DROP) {
            return () -> {};
        }
        slices.trackChanges();
        return () -> plan.splitter().writeBack(slices, arguments);
    }

    private void closeInput() {
        plan.splitter().close(arguments);
    }
}
