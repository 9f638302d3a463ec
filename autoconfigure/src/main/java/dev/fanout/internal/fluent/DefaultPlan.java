package dev.fanout.internal.fluent;

import static java.util.Objects.requireNonNull;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.SeriesPlan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.job.Unchecked;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Relay;
import dev.fanout.internal.slice.Several;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Each operation only says how to slice, what to run and how to join; the engine does the rest. */
@SuppressWarnings({"unchecked", "NullAway"}) // The engine is untyped, and hands back what it was given.
final class DefaultPlan implements SeriesPlan {

    private static final Joiner AS_LIST = Several::listOf;

    private final Engine engine;
    private final Limiters limiters;
    private final CallSettings settings;

    DefaultPlan(Engine engine, Limiters limiters, CallSettings settings) {
        this.engine = engine;
        this.limiters = limiters;
        this.settings = settings;
    }

    @Override
    public SeriesPlan onFailure(FailurePolicy policy) {
        return with(draft -> draft.onFailure = requireNonNull(policy, "policy"));
    }

    @Override
    public SeriesPlan timeout(Duration timeout) {
        return with(draft -> draft.timeout = positive("timeout", timeout));
    }

    @Override
    public SeriesPlan sliceTimeout(Duration timeout) {
        return with(draft -> draft.sliceTimeout = positive("sliceTimeout", timeout));
    }

    @Override
    public SeriesPlan transaction(TransactionPolicy policy) {
        return with(draft -> draft.transaction = requireNonNull(policy, "policy"));
    }

    @Override
    public SeriesPlan sharedLimit(String name) {
        return with(draft -> draft.limiter = limiters.get(requireNonNull(name, "name")));
    }

    @Override
    public SeriesPlan onProgress(Consumer<Progress> consumer) {
        return with(draft -> draft.onProgress = requireNonNull(consumer, "consumer"));
    }

    private SeriesPlan with(Consumer<CallSettings.Draft> change) {
        return new DefaultPlan(engine, limiters, settings.with(change));
    }

    private static Duration positive(String name, Duration duration) {
        if (requireNonNull(duration, name).isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("The " + name + " must be positive, but was " + duration);
        }
        return duration;
    }

    @Override
    public <T, R, E extends Exception> List<R> map(Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) {
        return run(Operation.MAP, each(items), bodyOf(task), AS_LIST);
    }

    @Override
    public <T, E extends Exception> void forEach(Iterable<T> items, FanOut.Action<? super T, E> action) {
        requireNonNull(action, "action");
        Job.Body body = item -> {
            action.accept((T) item);
            return null;
        };
        run(Operation.FOR_EACH, each(items), body, Joiner.NOTHING);
    }

    @Override
    public <T, R, E extends Exception> Map<T, R> toMap(Iterable<T> items, FanOut.Task<? super T, ? extends R, E> task) {
        Job.Body body = bodyOf(task);
        Slices distinct = Slices.withoutRepeats(readWhole(items), 1);
        return run(Operation.TO_MAP, distinct, item -> new Mapping(item, body.run(item)), Mapping.JOINER);
    }

    @Override
    public <T, R, E extends Exception> List<R> mapBatches(
            Iterable<T> items, int size, FanOut.Task<? super List<T>, ? extends List<? extends R>, E> task) {
        if (size < 1) {
            throw new IllegalArgumentException("The batch size must be at least 1, but was " + size);
        }
        return run(Operation.MAP_BATCHES, input(items, size, Packer.ANY_LIST), bodyOf(task), Concatenation.LIST);
    }

    @Override
    public <R> List<R> all(List<? extends Callable<? extends R>> tasks) {
        requireNonNull(tasks, "tasks").forEach(task -> requireNonNull(task, "One of the tasks is null"));
        return run(Operation.ALL, each(tasks), task -> ((Callable<?>) task).call(), AS_LIST);
    }

    @Override
    public <A, B, R, E extends Exception> R zip(
            FanOut.Branch<A, ? extends E> a,
            FanOut.Branch<B, ? extends E> b,
            BiFunction<? super A, ? super B, ? extends R> combiner) {
        requireNonNull(combiner, "combiner");
        List<?> results = zip(List.of(a, b));
        return combiner.apply((A) results.get(0), (B) results.get(1));
    }

    @Override
    public <A, B, C, R, E extends Exception> R zip(
            FanOut.Branch<A, ? extends E> a,
            FanOut.Branch<B, ? extends E> b,
            FanOut.Branch<C, ? extends E> c,
            FanOut.Combiner<? super A, ? super B, ? super C, ? extends R> combiner) {
        requireNonNull(combiner, "combiner");
        List<?> results = zip(List.of(a, b, c));
        return combiner.apply((A) results.get(0), (B) results.get(1), (C) results.get(2));
    }

    private List<?> zip(List<FanOut.Branch<?, ?>> branches) {
        if (settings.onFailure() == FailurePolicy.SKIP) {
            throw new IllegalStateException("zip needs the result of every branch, so it cannot run under SKIP."
                    + " Choose another policy, or return a fallback from the branch.");
        }
        return run(Operation.ZIP, each(branches), branch -> ((FanOut.Branch<?, ?>) branch).get(), AS_LIST);
    }

    @Override
    public <T, R> List<Outcome<T, R>> settle(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        FanOutReport report = run(Operation.SETTLE, each(items), bodyOf(task), AS_LIST);
        return new ArrayList<>((List<Outcome<T, R>>) (List<?>) report.outcomes());
    }

    @Override
    public <T, R> R first(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        return run(Operation.FIRST, each(items), bodyOf(task), Joiner.NOTHING);
    }

    @Override
    public <T, R> CompletableFuture<List<R>> mapAsync(
            Iterable<T> items, FanOut.Task<? super T, ? extends CompletionStage<? extends R>, ?> task) {
        Job.Body start = bodyOf(task);
        Job.Body body = item -> requireNonNull(start.run(item), "The task of mapAsync returned null, not a stage");
        Job job = Operation.MAP_ASYNC.job(settings, Slices.of(readWhole(items), 1), body, AS_LIST);
        return (CompletableFuture<List<R>>) (CompletableFuture<?>) engine.start(job, engine.originOf(job));
    }

    @Override
    public <T, R> Stream<R> stream(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        return (Stream<R>) engine.stream(Operation.STREAM.job(settings, each(items), bodyOf(task), AS_LIST));
    }

    @Override
    public <T, R, E extends Exception> R reduce(Iterable<T> items, R seed, FanOut.Step<? super T, R, E> step) {
        requireNonNull(step, "step");
        if (settings.mode() != Mode.SERIES) {
            throw new IllegalStateException("Only a plan from series() can reduce");
        }
        Relay relay = new Relay(seed, settings.onFailure() == FailurePolicy.COLLECT);
        return run(Operation.REDUCE, each(items), item -> step.apply((R) relay.previous(), (T) item), relay);
    }

    /** A null task is refused here, as {@code SKIP} would take it for a failure of every item. */
    private static <T> Job.Body bodyOf(FanOut.Task<T, ?, ?> task) {
        requireNonNull(task, "task");
        return argument -> task.apply((T) argument);
    }

    private static Input each(Iterable<?> items) {
        return input(items, 1, Packer.ITEM);
    }

    private static Input input(Iterable<?> items, int batchSize, Packer packer) {
        return requireNonNull(items, "items") instanceof Collection<?> collection
                ? Slices.of(Column.of(collection.toArray(), packer), batchSize)
                : new LazyInput(items, batchSize, packer, false);
    }

    private static Column readWhole(Iterable<?> items) {
        return Column.of(Concatenation.elementsOf(requireNonNull(items, "items")), Packer.ITEM);
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // The joiner decides the type.
    private <R> R run(Operation operation, Input input, Job.Body body, Joiner joiner) {
        try {
            // Only all() is known to declare an InterruptedException: the others' is erased.
            return (R) engine.run(operation.job(settings, input, body, joiner), operation == Operation.ALL);
        } catch (Throwable failure) {
            throw Unchecked.rethrow(failure);
        }
    }
}
