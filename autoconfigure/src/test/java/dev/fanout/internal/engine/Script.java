package dev.fanout.internal.engine;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.limit.Gate;
import dev.fanout.internal.slice.Column;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.test.util.ReflectionTestUtils;

/** One call on a {@link Rig}: its settings, what its slices do, and what came of it. */
final class Script {

    static final Duration TIMEOUT = Duration.ofHours(1);
    static final Duration SLICE_TIMEOUT = Duration.ofMinutes(1);

    /** What the one slice of an empty input is given. */
    static final int NO_ITEM = -1;

    interface Step {
        void run(int item) throws Throwable;
    }

    final List<Integer> started = new ArrayList<>();
    final Map<Integer, CompletableFuture<Object>> responses = new ConcurrentHashMap<>();
    volatile RunningCall status;
    CompletableFuture<Object> future;
    int pulled;
    int changes;
    int slots;
    int lanes;
    Throwable inputFailure;
    boolean sliceWhenEmpty;
    Runnable onChange = () -> {};

    private final Rig rig;
    private final String name;
    private final int items;
    private final Origin origin;
    private Mode mode = Mode.LIMITED;
    private int limit = 1;
    private FailurePolicy policy = FailurePolicy.STOP;
    private Duration timeout;
    private Duration sliceTimeout;
    private Gate gate;
    private CallSpec.Keys keys;
    private Consumer<Progress> onProgress;
    private boolean lazy;
    private Job.Completion completion = Job.Completion.RETURN;
    private Job.Goal goal = Job.Goal.RESULTS;
    private Joiner joiner = Arrays::asList;
    private IntFunction<Object> results = item -> item;
    private Step step = item -> {};
    private Delivery delivery;

    Script(Rig rig, String name, int items) {
        this.rig = rig;
        this.name = name;
        this.items = items;
        this.origin = new Origin(counting(rig.context), Lineage.current());
    }

    private CallContext counting(CallContext context) {
        return slices -> {
            lanes++;
            context.run(slices);
        };
    }

    Script limit(int limit) {
        this.limit = limit;
        return this;
    }

    Script series() {
        mode = Mode.SERIES;
        return this;
    }

    Script onFailure(FailurePolicy policy) {
        this.policy = policy;
        return this;
    }

    Script withTimeout() {
        timeout = TIMEOUT;
        return this;
    }

    Script withSliceTimeout() {
        sliceTimeout = SLICE_TIMEOUT;
        return this;
    }

    /** Puts the call under the rig's shared limit of one. */
    Script shared() {
        gate = rig.gate;
        return this;
    }

    Script keyed(int perKey, Function<Integer, Object> key) {
        keys = new CallSpec.Keys("", item -> key.apply((Integer) item), perKey);
        return this;
    }

    Script onProgress(Consumer<Progress> consumer) {
        onProgress = consumer;
        return this;
    }

    Script lazy() {
        lazy = true;
        return this;
    }

    /** Makes each slice return a stage, which lasts until {@link #respond} or {@link #fail}. */
    Script pending() {
        completion = Job.Completion.STAGE;
        return this;
    }

    /** As {@link #pending}, with slices that the engine may dispose of. */
    Script subscribing() {
        completion = Job.Completion.SUBSCRIPTION;
        return this;
    }

    Script after(Job.Goal goal) {
        this.goal = goal;
        return this;
    }

    Script joining(Joiner joiner, IntFunction<Object> results) {
        this.joiner = joiner;
        this.results = results;
        return this;
    }

    Script running(Step step) {
        this.step = step;
        return this;
    }

    Script start() {
        future = rig.engine.start(job(), origin);
        return this;
    }

    /** Starts the call, and plays the threads that it asks for. */
    Script play() {
        start();
        rig.work();
        return this;
    }

    Delivery deliver() {
        delivery = rig.engine.deliver(job(), origin, () -> {
            changes++;
            onChange.run();
        });
        return delivery;
    }

    /** Makes the call inside a transaction, which keeps its slices on this thread. */
    Script runOnCaller() {
        rig.inTransaction = true;
        return run();
    }

    /** Makes the call and waits for it, as a blocking method's caller does. */
    Script run() {
        future = new CompletableFuture<>();
        try {
            future.complete(rig.engine.run(job(), true));
        } catch (Throwable failure) {
            future.completeExceptionally(failure);
        }
        return this;
    }

    CompletableFuture<Object> response(int item) {
        return responses.computeIfAbsent(item, key -> new CompletableFuture<>());
    }

    void respond(int... items) {
        IntStream.of(items).forEach(item -> response(item).complete(results.apply(item)));
    }

    void fail(int item, Throwable failure) {
        response(item).completeExceptionally(failure);
    }

    Object result() {
        assertThat(future).isDone();
        return future.join();
    }

    Throwable failure() {
        assertThat(future).isCompletedExceptionally();
        return future.handle((value, failure) -> failure).join();
    }

    List<Outcome.State> states() {
        assertThat(failure()).isInstanceOf(FanOutException.class);
        return ((FanOutException) failure())
                .report().outcomes().stream().map(Outcome::state).toList();
    }

    Call call() {
        return (Call) ReflectionTestUtils.getField(status, "call");
    }

    void letFinish() {
        if (delivery != null) {
            delivery.cancel();
        }
        if (completion != Job.Completion.RETURN) {
            respond(IntStream.range(0, items).toArray());
        }
    }

    Job job() {
        Iterable<Integer> cursor =
                () -> Stream.generate(this::pull).limit(items).iterator();
        return new Job(
                new CallName("Script", name, name),
                new CallSpec(
                        mode, limit, policy, timeout, sliceTimeout, TransactionPolicy.JOIN, gate, keys, onProgress),
                lazy
                        ? new LazyInput(cursor, 1, (all, from, to) -> from < to ? all[from] : NO_ITEM, sliceWhenEmpty)
                        : Slices.of(Column.of(upTo(items).toArray(), Packer.ITEM), 1),
                this::newBody,
                completion,
                joiner,
                goal);
    }

    private Job.Body newBody() {
        slots++;
        return item -> runSlice((Integer) item);
    }

    private int pull() {
        if (inputFailure != null && pulled == items - 1) {
            throw Unchecked.rethrow(inputFailure);
        }
        return pulled++;
    }

    private Object runSlice(int item) throws Throwable {
        started.add(item);
        rig.starts.add(name + item);
        step.run(item);
        return completion == Job.Completion.RETURN ? results.apply(item) : response(item);
    }
}
