package dev.fanout.internal.reactor;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Origin;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.PartialFailure;
import dev.fanout.internal.job.Unchecked;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.jvm.functions.Function1;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.MonoKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

/**
 * Runs a job as {@link ReactiveCalls} does, with a coroutine for each slice. The job's body returns another body, which
 * calls the Kotlin function with the continuation that it is given. Advice around that function gives a publisher.
 */
public final class CoroutineCalls {

    private CoroutineCalls() {}

    /** Returns the {@code Mono} of a suspend function that was called with these arguments. */
    public static Object mono(Engine engine, Supplier<Job> job, @Nullable Object[] arguments, Runnable atEnd) {
        CoroutineContext callers = contextIn(arguments);
        ReactiveCalls.Starter starter = (slice, function) ->
                SliceCoroutine.start(slice, callers, continuation -> await(function, continuation), failure -> failure);
        return ReactiveCalls.mono(engine, job, starter, SliceCoroutine.dispatcherOf(callers) != null)
                .doOnTerminate(atEnd);
    }

    private static @Nullable Object await(@Nullable Object function, Continuation<Object> continuation) {
        Object result = invoke(function, continuation);
        return result instanceof Mono<?> advised ? MonoKt.awaitSingleOrNull(advised, continuation) : result;
    }

    /** Returns the {@code Flux} of a suspend function that returns a {@code Flow}. */
    public static Object flux(Engine engine, Job job, @Nullable Object[] arguments) {
        CoroutineContext callers = contextIn(arguments);
        ReactiveCalls.Starter starter =
                (slice, function) -> collect(slice, callers, continuation -> invoke(function, continuation));
        return ReactiveCalls.flux(engine, job, engine.originOf(job), starter)
                .doOnNext(element -> Assert.state(
                        !Emitter.NULL.equals(element),
                        () -> job.name() + " emitted null, which a Spring proxy cannot pass on from a suspend function."
                                + " Remove 'suspend'."));
    }

    /** Returns a cold flow. Each collection is a call of its own, whose slices have the collector's context. */
    public static Object flow(Engine engine, Job job) {
        Origin origin = engine.originOf(job);
        return FlowKt.<@Nullable Object>flow((collector, collection) -> {
            ReactiveCalls.Starter starter = (slice, function) -> {
                // A worker has the context of the call, but only the collector's thread can have its transaction.
                Object made = origin.transaction() == null ? invoke(function, null) : null;
                return collect(
                        slice,
                        collection.getContext(),
                        continuation -> origin.transaction() == null ? made : invoke(function, null));
            };
            Flow<Object> results = ReactiveFlowKt.asFlow(ReactiveCalls.flux(engine, job, origin, starter));
            return results.collect(
                    (element, next) -> collector.emit(Emitter.NULL.equals(element) ? null : element, next), collection);
        });
    }

    private static CompletableFuture<?> collect(
            ReactiveCalls.Slice slice, CoroutineContext callers, Function<Continuation<?>, @Nullable Object> function) {
        Function1<Continuation<? super Flow<?>>, Object> call = continuation -> {
            Object result = Objects.requireNonNullElse(function.apply(continuation), FlowKt.emptyFlow());
            return result instanceof Publisher<?> advised ? ReactiveFlowKt.asFlow(advised) : result;
        };
        Flow<@Nullable Object> flow = FlowKt.flattenConcat(FlowKt.asFlow(call));
        List<@Nullable Object> elements = new ArrayList<>();
        return SliceCoroutine.start(
                slice,
                callers,
                continuation -> FlowKt.toList(flow, elements, continuation),
                failure -> PartialFailure.after(elements, failure));
    }

    private static CoroutineContext contextIn(@Nullable Object[] arguments) {
        return ((Continuation<?>) Objects.requireNonNull(arguments[arguments.length - 1])).getContext();
    }

    private static @Nullable Object invoke(@Nullable Object function, @Nullable Continuation<?> continuation) {
        try {
            return ((Job.Body) Objects.requireNonNull(function)).run(continuation);
        } catch (Throwable thrown) {
            throw Unchecked.rethrow(thrown);
        }
    }
}
