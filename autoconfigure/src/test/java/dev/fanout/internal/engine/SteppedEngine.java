package dev.fanout.internal.engine;

import static dev.fanout.testing.Interleavings.check;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Slices;
import dev.fanout.testing.Interleavings.Race;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/**
 * The real engine without threads of its own: the parties of a race run its workers and its timer's tasks. All that the
 * engine's races know of its insides is here, as are the invariants that every one of them must keep.
 */
final class SteppedEngine implements Surroundings {

    static final Duration TIMEOUT = Duration.ofHours(1);

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final SteppedTimer timer = new SteppedTimer();
    private final Engine engine;
    private final List<Probe> probes = new ArrayList<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private volatile String fault;
    private Limiter limiter;
    private Bound permits = new Bound("the shared limit", Integer.MAX_VALUE);

    SteppedEngine(int maxThreads) {
        ExecutorSettings settings =
                new ExecutorSettings(maxThreads, "", Duration.ofMinutes(1), Duration.ZERO, false, false, null);
        engine = new Engine(settings, this, _ -> null, new EngineThreads(settings, timer::now, timer, tasks::add));
    }

    /** Puts every call under one shared limit. */
    SteppedEngine sharing(int concurrency) {
        limiter = new Limiters(
                        Map.of("shared", new LocalPermitStore(concurrency, null, null, timer, timer::now)), timer)
                .get("shared");
        permits = new Bound("the shared limit", concurrency);
        return this;
    }

    Probe call(int slices, int limit) {
        Probe probe = new Probe(slices, limit);
        probes.add(probe);
        unfinished.incrementAndGet();
        return probe;
    }

    Race race(Runnable... parties) {
        return Race.of(this::verify, parties);
    }

    /** Lends this thread to the engine until every call has finished, so a lost wake-up is a hang. */
    void work() {
        while (unfinished.get() > 0) {
            drain();
        }
    }

    /** Runs the workers and callbacks that have been asked for so far. */
    void drain() {
        for (Runnable worker = tasks.poll(); worker != null; worker = tasks.poll()) {
            worker.run();
        }
    }

    void expire() {
        timer.fire(TIMEOUT);
    }

    void shutDown() {
        engine.shutDown(() -> timer.fire(Duration.ZERO));
    }

    private void verify() {
        drain();
        check(fault == null, fault);
        probes.forEach(Probe::verify);
        check(engine.runningCalls().isEmpty(), "a call is still registered");
        check(engine.activeThreads() == 0, "a thread still counts as busy");
        check(engine.waitingCalls() == 0, "a call still waits for a thread");
        if (limiter != null) {
            check(limiter.inFlight() == 0, "a permit is still out");
            check(limiter.waiting() == 0, "a call still waits for a permit");
            check(!limiter.hasWaiters(), "an ended call is still in the limit's queue");
        }
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        return slices -> {
            slices.run();
            if (Thread.interrupted()) {
                fault = "an interrupt outlived its slice";
            }
        };
    }

    @Override
    public List<Probe> listenersFor(CallName call) {
        return List.of(probes.get(Integer.parseInt(call.methodName())));
    }

    private final class Bound {

        private final String name;
        private final int most;
        private final AtomicInteger inside = new AtomicInteger();

        Bound(String name, int most) {
            this.name = name;
            this.most = most;
        }

        void enter() {
            if (inside.incrementAndGet() > most) {
                fault = name + " was exceeded";
            }
        }

        void exit() {
            inside.decrementAndGet();
        }
    }

    /** One call, whose slices return their own numbers. */
    final class Probe implements FanOutListener {

        private final String name = String.valueOf(probes.size());
        private final List<Integer> items;
        private final int limit;
        private final Bound running;
        private final AtomicIntegerArray runs;
        private final AtomicIntegerArray outcomes;
        private final Outcome.State[] states;
        private final AtomicInteger ends = new AtomicInteger();
        private final List<CompletableFuture<Object>> responses = new ArrayList<>();
        private final List<Class<?>> allowedFailures = new ArrayList<>();
        private Job.Completion completion = Job.Completion.RETURN;
        private FailurePolicy policy = FailurePolicy.STOP;
        private Duration timeout;
        private Duration sliceTimeout;
        private CallSettings.Keys keys;
        private int failing = -1;
        private boolean lazy;
        private Probe inner;
        private CompletableFuture<Object> result = new CompletableFuture<>();
        private Thread caller;
        private boolean interruptSent;

        private Probe(int slices, int limit) {
            this.items = IntStream.range(0, slices).boxed().toList();
            this.limit = limit;
            this.running = new Bound("the call's limit", limit);
            this.runs = new AtomicIntegerArray(slices);
            this.outcomes = new AtomicIntegerArray(slices);
            this.states = new Outcome.State[slices];
            Arrays.fill(states, Outcome.State.NOT_STARTED);
        }

        Probe failingAt(int slice, FailurePolicy policy) {
            this.failing = slice;
            this.policy = policy;
            return mayThrow(IllegalStateException.class);
        }

        Probe withTimeout() {
            timeout = TIMEOUT;
            return mayThrow(FanOutException.class);
        }

        Probe withSliceTimeout() {
            sliceTimeout = TIMEOUT;
            policy = FailurePolicy.COLLECT;
            return mayThrow(FanOutException.class);
        }

        Probe withOneKey() {
            keys = new CallSettings.Keys("", item -> "key", 1);
            permits = new Bound("the key's limit", 1);
            return this;
        }

        Probe lazy() {
            lazy = true;
            return this;
        }

        /** Makes its first slice wait for another call. */
        Probe nesting(Probe inner) {
            this.inner = inner;
            return this;
        }

        Probe mayThrow(Class<? extends Throwable> type) {
            allowedFailures.add(type);
            return this;
        }

        /** Makes each slice last until {@link #respond}, or until the engine disposes of it. */
        Probe pending() {
            completion = Job.Completion.SUBSCRIPTION;
            items.forEach(item -> responses.add(new CompletableFuture<>()));
            return this;
        }

        Probe start() {
            Job job = job();
            result = engine.start(job, engine.originOf(job));
            return this;
        }

        void respond(int slice) {
            if (slice == failing) {
                responses.get(slice).completeExceptionally(new IllegalStateException());
            } else {
                responses.get(slice).complete(slice);
            }
        }

        void cancel() {
            result.cancel(false);
        }

        /** Makes the call and waits for it, as a blocking method's caller does. */
        void attend() {
            setCaller(Thread.currentThread());
            boolean thrown = false;
            try {
                result.complete(engine.run(job(), true));
            } catch (Throwable failure) {
                thrown = failure instanceof InterruptedException;
                result.completeExceptionally(failure);
            }
            setCaller(null);
            if ((Thread.interrupted() || thrown) != interruptSent) {
                fault = "the caller's interrupt was lost or made up";
            }
        }

        private synchronized void setCaller(Thread thread) {
            caller = thread;
        }

        synchronized void interruptCaller() {
            if (caller != null) {
                interruptSent = true;
                caller.interrupt();
            }
        }

        private Job job() {
            return new Job(
                    new CallName("Probe", name, name),
                    CallSettings.of(Mode.LIMITED, limit).with(draft -> {
                        draft.onFailure = policy;
                        draft.timeout = timeout;
                        draft.sliceTimeout = sliceTimeout;
                        draft.limiter = limiter;
                        draft.keys = keys;
                    }),
                    lazy
                            ? new LazyInput(items, Batching.of(1), Packer.ITEM, false)
                            : Slices.of(new PackedColumn(items.toArray(), Packer.ITEM), Batching.of(1)),
                    () -> item -> run((Integer) item),
                    completion,
                    Arrays::asList,
                    Job.Goal.RESULTS);
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The engine waits for it.
        private Object run(int slice) throws InterruptedException {
            runs.incrementAndGet(slice);
            running.enter();
            if (inner != null && slice == 0) {
                inner.attend();
            }
            permits.enter();
            if (completion != Job.Completion.RETURN) {
                return responses.get(slice);
            }
            // Even slices give up when they are interrupted, and odd ones leave the flag set.
            if (slice % 2 == 0 && Thread.interrupted()) {
                exit();
                throw new InterruptedException();
            }
            exit();
            if (slice == failing) {
                throw new IllegalStateException();
            }
            return slice;
        }

        private void exit() {
            permits.exit();
            running.exit();
        }

        @Override
        public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
            outcomes.incrementAndGet((int) index);
            states[(int) index] = state;
            if (completion != Job.Completion.RETURN) {
                exit();
            }
            if (state == Outcome.State.FAILED && error instanceof InterruptedException) {
                fault = "a slice got an interrupt that was meant for another";
            }
        }

        @Override
        public void callFinished(FanOutCall call, Throwable failure) {
            ends.incrementAndGet();
            unfinished.decrementAndGet();
        }

        private void verify() {
            check(ends.get() == 1 && result.isDone(), "the call did not end exactly once");
            Throwable failure = result.handle((value, thrown) -> thrown).join();
            if (failure == null) {
                check(items.equals(result.join()), "the result is wrong");
            } else if (!isAllowed(failure)) {
                throw new AssertionError("nothing explains " + failure, failure);
            }
            for (int slice : items) {
                check(runs.get(slice) <= 1, "a slice ran twice");
                check(outcomes.get(slice) == runs.get(slice), "a slice did not have exactly one outcome");
                check(failure != null || states[slice] == Outcome.State.SUCCEEDED, "a failure was lost");
                if (failure instanceof FanOutException reported && !lazy) {
                    check(
                            reported.report().outcomes().get(slice).state() == states[slice],
                            "the report and the listener disagree");
                }
            }
        }

        private boolean isAllowed(Throwable failure) {
            for (Class<?> type : allowedFailures) {
                if (type.isInstance(failure)) {
                    return true;
                }
            }
            return false;
        }
    }
}
