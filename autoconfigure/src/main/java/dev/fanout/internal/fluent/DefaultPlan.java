package dev.fanout.internal.fluent;

import static java.util.Objects.requireNonNull;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutReport;
import dev.fanout.KotlinLambda;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.Progress;
import dev.fanout.SeriesPlan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.job.Unchecked;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.PreviousResult;
import dev.fanout.internal.slice.SliceElements;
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
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each operation only says how to slice, what to run and how to combine; the engine does the rest. */
@SuppressWarnings({"unchecked", "NullAway"}) // The engine is untyped, and hands back what it was given.
final class DefaultPlan implements SeriesPlan {

    private static final Joiner AS_LIST = SliceElements::listOf;

    private final Engine engine;
    private final Limiters limiters;
    private final CallSettings settings;

    private final @Nullable Function<Object, Object> weigher;

    /** Is 0 where there is none. */
    private final long batchWeight;

    DefaultPlan(
            Engine engine,
            Limiters limiters,
            CallSettings settings,
            @Nullable Function<Object, Object> weigher,
            long batchWeight) {
        this.engine = engine;
        this.limiters = limiters;
        this.settings = settings;
        this.weigher = weigher;
        this.batchWeight = batchWeight;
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

    @Override
    public SeriesPlan overloadRetries(int retries) {
        return with(draft -> draft.overloadRetries = (int) atLeast(0, "overloadRetries", retries));
    }

    @Override
    public Plan hedges(int hedges) {
        return with(draft -> draft.hedges = (int) atLeast(0, "hedges", hedges));
    }

    @Override
    public <T> SeriesPlan weight(ToDoubleFunction<T> weight) {
        requireNonNull(weight, "weight");
        return new DefaultPlan(engine, limiters, settings, item -> weight.applyAsDouble((T) item), batchWeight);
    }

    @Override
    public SeriesPlan batchWeight(long weight) {
        return new DefaultPlan(engine, limiters, settings, weigher, atLeast(0, "batchWeight", weight));
    }

    @Override
    public <T> Plan key(Function<T, ?> key, int perKey) {
        requireNonNull(key, "key");
        atLeast(1, "perKey", perKey);
        return with(draft -> draft.keys = new CallSettings.Keys("", item -> key.apply((T) item), perKey));
    }

    private static long atLeast(int least, String name, long value) {
        if (value < least) {
            throw new IllegalArgumentException("The " + name + " must be at least " + least + ", but was " + value);
        }
        return value;
    }

    private SeriesPlan with(Consumer<CallSettings.Draft> change) {
        return new DefaultPlan(engine, limiters, settings.with(change), weigher, batchWeight);
    }

    private static Duration positive(String name, Duration duration) {
        if (requireNonNull(duration, name).isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("The " + name + " must be positive, but was " + duration);
        }
        return duration;
    }

    @Override
    public <T, R> List<R> map(Iterable<T> items, KotlinLambda.Task<? super T, ? extends R> task) {
        return run(Operation.MAP, items, task, bodyOf(task), AS_LIST);
    }

    @Override
    public <T> void forEach(Iterable<T> items, KotlinLambda.Action<? super T> action) {
        requireNonNull(action, "action");
        Job.Body body = item -> {
            action.accept((T) item);
            return null;
        };
        run(Operation.FOR_EACH, items, action, body, Joiner.NOTHING);
    }

    @Override
    public <T, R> Map<T, R> toMap(Iterable<T> items, KotlinLambda.Task<? super T, ? extends R> task) {
        Job.Body body = bodyOf(task);
        Slices distinct = Slices.withoutRepeats(readWhole(items), batching(Operation.TO_MAP, 1));
        return run(job(Operation.TO_MAP, distinct, task, item -> new Mapping(item, body.run(item)), Mapping.JOINER));
    }

    @Override
    public <T, R> List<R> mapBatches(
            Iterable<T> items, int size, KotlinLambda.Task<? super List<T>, ? extends List<? extends R>> task) {
        atLeast(1, "batch size", size);
        refuseIf(settings.keys() != null && size > 1, "A batch can have only one key. Use map, or remove the key.");
        Input batches = input(items, batching(Operation.MAP_BATCHES, size), Packer.ANY_LIST);
        return run(job(Operation.MAP_BATCHES, batches, task, bodyOf(task), Concatenation.LIST));
    }

    @Override
    public <R> List<R> all(List<? extends Callable<? extends R>> tasks) {
        requireNonNull(tasks, "tasks").forEach(task -> requireNonNull(task, "One of the tasks is null"));
        return run(
                Operation.ALL,
                tasks,
                tasks.isEmpty() ? tasks : tasks.getFirst(),
                task -> ((Callable<?>) task).call(),
                AS_LIST);
    }

    @Override
    public <A, B, R> R zip(
            KotlinLambda.Branch<A> a,
            KotlinLambda.Branch<B> b,
            BiFunction<? super A, ? super B, ? extends R> combiner) {
        requireNonNull(combiner, "combiner");
        List<?> results = zip(List.of(a, b));
        return combiner.apply((A) results.get(0), (B) results.get(1));
    }

    @Override
    public <A, B, C, R> R zip(
            KotlinLambda.Branch<A> a,
            KotlinLambda.Branch<B> b,
            KotlinLambda.Branch<C> c,
            FanOut.Combiner<? super A, ? super B, ? super C, ? extends R> combiner) {
        requireNonNull(combiner, "combiner");
        List<?> results = zip(List.of(a, b, c));
        return combiner.apply((A) results.get(0), (B) results.get(1), (C) results.get(2));
    }

    private List<?> zip(List<KotlinLambda.Branch<?>> branches) {
        refuseIf(
                settings.onFailure() == FailurePolicy.SKIP,
                "zip needs the result of every branch, so it cannot run under SKIP."
                        + " Choose another policy, or return a fallback from the branch.");
        return run(
                Operation.ZIP,
                branches,
                branches.getFirst(),
                branch -> ((KotlinLambda.Branch<?>) branch).get(),
                AS_LIST);
    }

    @Override
    public <T, R> List<Outcome<T, R>> settle(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        FanOutReport report = run(Operation.SETTLE, items, task, bodyOf(task), AS_LIST);
        return new ArrayList<>((List<Outcome<T, R>>) (List<?>) report.outcomes());
    }

    @Override
    public <T, R> R first(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        return run(Operation.FIRST, items, task, bodyOf(task), Joiner.NOTHING);
    }

    @Override
    public <T, R> CompletableFuture<List<R>> mapAsync(
            Iterable<T> items, FanOut.Task<? super T, ? extends CompletionStage<? extends R>, ?> task) {
        Job.Body start = bodyOf(task);
        Job.Body body = item -> requireNonNull(start.run(item), "The task of mapAsync returned null, not a stage");
        Slices slices = Slices.of(readWhole(items), batching(Operation.MAP_ASYNC, 1));
        Job job = job(Operation.MAP_ASYNC, slices, task, body, AS_LIST);
        return (CompletableFuture<List<R>>) (CompletableFuture<?>) engine.start(job, engine.originOf(job));
    }

    @Override
    public <T, R> Stream<R> stream(Iterable<T> items, FanOut.Task<? super T, ? extends R, ?> task) {
        Input each = input(items, batching(Operation.STREAM, 1), Packer.ITEM);
        return (Stream<R>) engine.stream(job(Operation.STREAM, each, task, bodyOf(task), AS_LIST));
    }

    @Override
    public <T, R> R reduce(Iterable<T> items, R seed, KotlinLambda.Step<? super T, R> step) {
        requireNonNull(step, "step");
        refuseIf(settings.mode() != Mode.SERIES, "Only a plan from series() can reduce");
        PreviousResult previous = new PreviousResult(seed, settings.onFailure() == FailurePolicy.COLLECT);
        return run(Operation.REDUCE, items, step, item -> step.apply((R) previous.get(), (T) item), previous);
    }

    /** A null task is refused here, as {@code SKIP} would take it for a failure of every item. */
    private static <T> Job.Body bodyOf(KotlinLambda.Task<T, ?> task) {
        requireNonNull(task, "task");
        return argument -> task.apply((T) argument);
    }

    private Batching batching(Operation operation, int size) {
        refuseIf(
                batchWeight > 0 && weigher == null, "batchWeight needs a weight. Add one, as in weight(Text::tokens).");
        return new Batching(
                size, weigher, batchWeight > 0 ? batchWeight : Double.POSITIVE_INFINITY, operation.callName());
    }

    private static Input input(Iterable<?> items, Batching batching, Packer packer) {
        return requireNonNull(items, "items") instanceof Collection<?> collection
                ? Slices.of(new PackedColumn(collection.toArray(), packer), batching)
                : new LazyInput(items, batching, packer, false);
    }

    private static Column readWhole(Iterable<?> items) {
        return new PackedColumn(Concatenation.elementsOf(requireNonNull(items, "items")), Packer.ITEM);
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // The joiner decides the type.
    private <R> R run(Operation operation, Iterable<?> items, Object task, Job.Body body, Joiner joiner) {
        return run(job(operation, input(items, batching(operation, 1), Packer.ITEM), task, body, joiner));
    }

    /** Settings may be given in any order, so those that depend on one another are checked here. */
    private Job job(Operation operation, Input input, Object task, Job.Body body, Joiner joiner) {
        refuseIf(
                settings.overloadRetries() > 0 && settings.limiter() == null,
                "overloadRetries needs a shared limit, at which a refused slice takes its turn. Add sharedLimit(name).");
        refuseIf(
                settings.hedges() > 0
                        && (settings.mode() == Mode.SERIES
                                || settings.keys() != null
                                || settings.transaction() == TransactionPolicy.FENCE),
                "Hedges run a slice several times at once, which series(), a key and FENCE rule out. Remove the hedges.");
        return operation.job(settings, input, task, body, joiner);
    }

    private static void refuseIf(boolean condition, String message) {
        if (condition) {
            throw new IllegalStateException(message);
        }
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // The joiner decides the type.
    private <R> R run(Job job) {
        try {
            // Only all() is known to declare an InterruptedException: the others' is erased.
            return (R) engine.run(job, job.name().equals(Operation.ALL.callName()));
        } catch (Throwable failure) {
            throw Unchecked.rethrow(failure);
        }
    }
}
