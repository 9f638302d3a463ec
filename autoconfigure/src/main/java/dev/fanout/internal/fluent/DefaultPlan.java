package dev.fanout.internal.fluent;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.SeriesPlan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.CallSpec;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Job;
import dev.fanout.internal.engine.Mode;
import dev.fanout.internal.engine.Unchecked;
import dev.fanout.internal.limit.Gate;
import dev.fanout.internal.limit.Gates;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Relay;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each operation only says how to slice, what to run and how to join; the engine does the rest. */
@SuppressWarnings({"unchecked", "NullAway"}) // The engine is untyped, and hands back what it was given.
final class DefaultPlan implements SeriesPlan {

    private static final Joiner AS_LIST = Concatenation::listOf;

    private final Engine engine;
    private final Gates gates;
    private final CallSpec spec;

    DefaultPlan(Engine engine, Gates gates, CallSpec spec) {
        this.engine = engine;
        this.gates = gates;
        this.spec = spec;
    }

    @Override
    public SeriesPlan onFailure(FailurePolicy policy) {
        return with(Objects.requireNonNull(policy, "policy"), spec.timeout(), spec.sliceTimeout(), spec.transaction());
    }

    @Override
    public SeriesPlan timeout(Duration timeout) {
        return with(spec.onFailure(), positive("timeout", timeout), spec.sliceTimeout(), spec.transaction());
    }

    @Override
    public SeriesPlan sliceTimeout(Duration timeout) {
        return with(spec.onFailure(), spec.timeout(), positive("sliceTimeout", timeout), spec.transaction());
    }

    @Override
    public SeriesPlan transaction(TransactionPolicy policy) {
        return with(spec.onFailure(), spec.timeout(), spec.sliceTimeout(), Objects.requireNonNull(policy, "policy"));
    }

    @Override
    public SeriesPlan sharedLimit(String name) {
        return with(gates.get(name), spec.onProgress());
    }

    @Override
    public SeriesPlan onProgress(Consumer<Progress> consumer) {
        return with(spec.gate(), Objects.requireNonNull(consumer, "consumer"));
    }

    private SeriesPlan with(
            FailurePolicy onFailure,
            @Nullable Duration timeout,
            @Nullable Duration sliceTimeout,
            TransactionPolicy transaction) {
        return new DefaultPlan(
                engine,
                gates,
                new CallSpec(
                        spec.mode(),
                        spec.limit(),
                        onFailure,
                        timeout,
                        sliceTimeout,
                        transaction,
                        spec.gate(),
                        null,
                        spec.onProgress()));
    }

    private SeriesPlan with(@Nullable Gate gate, @Nullable Consumer<Progress> onProgress) {
        return new DefaultPlan(
                engine,
                gates,
                new CallSpec(
                        spec.mode(),
                        spec.limit(),
                        spec.onFailure(),
                        spec.timeout(),
                        spec.sliceTimeout(),
                        spec.transaction(),
                        gate,
                        null,
                        onProgress));
    }

    private static Duration positive(String name, Duration duration) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("The " + name + " must be positive, but was " + duration);
        }
        return duration;
    }

    @Override
    public <T, R, E extends Exception> List<R> map(Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) {
        return (List<R>) run(job(Operation.MAP, each(items), item -> task.apply((T) item), AS_LIST));
    }

    @Override
    public <T, E extends Exception> void forEach(Iterable<T> items, FanOut.Action<? super T, E> action) {
        Job.Body body = item -> {
            action.accept((T) item);
            return null;
        };
        run(job(Operation.FOR_EACH, each(items), body, Joiner.NOTHING));
    }

    @Override
    public <T, R, E extends Exception> Map<T, R> toMap(Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) {
        Slices distinct = Slices.withoutRepeats(Column.of(Concatenation.elementsOf(items), Packer.ITEM), 1);
        Job.Body body = item -> new Mapping(item, task.apply((T) item));
        return (Map<T, R>) run(job(Operation.TO_MAP, distinct, body, Mapping.JOINER));
    }

    @Override
    public <T, R, E extends Exception> List<R> mapBatches(
            Iterable<T> items, int size, FanOut.Task<? super List<T>, ? extends List<? extends R>, E> task) {
        if (size < 1) {
            throw new IllegalArgumentException("The batch size must be at least 1, but was " + size);
        }
        Job.Body body = batch -> task.apply((List<T>) batch);
        return (List<R>) run(job(Operation.MAP_BATCHES, input(items, size, Packer.LIST), body, Concatenation.LIST));
    }

    @Override
    public <R> List<R> all(List<? extends Callable<? extends R>> tasks) {
        return (List<R>) run(job(Operation.ALL, each(tasks), task -> ((Callable<?>) task).call(), AS_LIST), true);
    }

    @Override
    public <A, B, R, E extends Exception> R zip(
            FanOut.Branch<A, ? extends E> a,
            FanOut.Branch<B, ? extends E> b,
            BiFunction<? super A, ? super B, ? extends R> combiner) {
        List<?> results = zip(List.of(a, b));
        return combiner.apply((A) results.get(0), (B) results.get(1));
    }

    @Override
    public <A, B, C, R, E extends Exception> R zip(
            FanOut.Branch<A, ? extends E> a,
            FanOut.Branch<B, ? extends E> b,
            FanOut.Branch<C, ? extends E> c,
            FanOut.Combiner<? super A, ? super B, ? super C, ? extends R> combiner) {
        List<?> results = zip(List.of(a, b, c));
        return combiner.apply((A) results.get(0), (B) results.get(1), (C) results.get(2));
    }

    private List<?> zip(List<FanOut.Branch<?, ?>> branches) {
        if (spec.onFailure() == FailurePolicy.SKIP) {
            throw new IllegalStateException("zip needs the result of every branch, so it cannot run under SKIP."
                    + " Choose another policy, or return a fallback from the branch.");
        }
        return (List<?>) run(
                job(Operation.ZIP, each(branches), branch -> ((FanOut.Branch<?, ?>) branch).get(), AS_LIST));
    }

    @Override
    public <T, R> List<Outcome<T, R>> settle(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        FanOutReport report = (FanOutReport) run(job(Operation.SETTLE, items, task, AS_LIST, Job.Goal.REPORT));
        return new ArrayList<>((List<Outcome<T, R>>) (List<?>) report.outcomes());
    }

    @Override
    public <T, R> R first(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        return (R) run(job(Operation.FIRST, items, task, Joiner.NOTHING, Job.Goal.FIRST_SUCCESS));
    }

    @Override
    public <T, R> CompletableFuture<List<R>> mapAsync(
            Iterable<T> items, FanOut.Task<? super T, ? extends CompletionStage<? extends R>, ?> task) {
        Slices whole = Slices.of(Column.of(Concatenation.elementsOf(items), Packer.ITEM), 1);
        Job.Body body =
                item -> Objects.requireNonNull(task.apply((T) item), "The task of mapAsync returned null, not a stage");
        Job job = new Job(
                Operation.MAP_ASYNC.callName(), spec, whole, body, Job.Completion.STAGE, AS_LIST, Job.Goal.RESULTS);
        return (CompletableFuture<List<R>>) (CompletableFuture<?>) engine.start(job, engine.originOf(job));
    }

    @Override
    public <T, R> Stream<R> stream(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        return (Stream<R>) engine.stream(job(Operation.STREAM, each(items), item -> task.apply((T) item), AS_LIST));
    }

    @Override
    public <T, R, E extends Exception> R reduce(Iterable<T> items, R seed, FanOut.Step<? super T, R, E> step) {
        if (spec.mode() != Mode.SERIES) {
            throw new IllegalStateException("Only a plan from series() can reduce");
        }
        Relay relay = new Relay(seed, spec.onFailure() == FailurePolicy.COLLECT);
        return (R) run(job(Operation.REDUCE, each(items), item -> step.apply((R) relay.previous(), (T) item), relay));
    }

    private static Input each(Iterable<?> items) {
        return input(items, 1, Packer.ITEM);
    }

    private static Input input(Iterable<?> items, int batchSize, Packer packer) {
        return Objects.requireNonNull(items, "items") instanceof Collection<?> collection
                ? Slices.of(Column.of(collection.toArray(), packer), batchSize)
                : new LazyInput(items, batchSize, packer, false);
    }

    private Job job(Operation operation, Input input, Job.Body body, Joiner joiner) {
        return new Job(operation.callName(), spec, input, body, Job.Completion.RETURN, joiner, Job.Goal.RESULTS);
    }

    private <T> Job job(
            Operation operation, Iterable<T> items, FanOut.Task<? super T, ?, ?> task, Joiner joiner, Job.Goal goal) {
        return new Job(
                operation.callName(),
                spec,
                each(items),
                item -> task.apply((T) item),
                Job.Completion.RETURN,
                joiner,
                goal);
    }

    private @Nullable Object run(Job job) {
        return run(job, false);
    }

    private @Nullable Object run(Job job, boolean mayThrowInterrupted) {
        try {
            return engine.run(job, mayThrowInterrupted);
        } catch (Throwable failure) {
            throw Unchecked.rethrow(failure);
        }
    }
}
