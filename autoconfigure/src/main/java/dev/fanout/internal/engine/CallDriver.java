package dev.fanout.internal.engine;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.call.Placement;
import dev.fanout.internal.call.Placement.Threads;
import dev.fanout.internal.call.SliceRunner;
import dev.fanout.internal.executor.FairExecutor;
import dev.fanout.internal.executor.WorkSource;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.outcome.StopReason;
import dev.fanout.internal.slice.Slices;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds threads for one call, as its {@link Placement} says, and wakes whoever waits for it.
 *
 * <p>A call on the executor that is left without a thread while the executor is full is <em>starved</em>. Its waiting
 * caller then runs slices, or an extra thread does where the caller's will not do, until a worker joins. So no call
 * waits for a thread that another call holds.
 */
final class CallDriver implements Call.Owner, WorkSource, ExtraThreads.Requester {

    /** Of nested calls that are all starved, one in this many moves to a new thread, before the stack overflows. */
    private static final int CALLS_PER_STACK = 16;

    private static final long SMALL_CALL_NANOS = 50_000;

    private final Services services;
    private final Call call;
    private final FairExecutor.Ticket ticket;
    private final boolean streaming;
    private final AtomicInteger signals = new AtomicInteger();

    /** Set by {@link #start}, before anything runs. */
    private Runnable onChange = () -> {};

    /** As the placement says, until a worker turns out to lack some of the caller's state. */
    private volatile Threads runsOn;

    private volatile @Nullable ExtraThreads extraThreads;

    /** Set for the first moment of its caller's wait. Waking a second worker would take longer than all of a small call. */
    private volatile boolean wantsOneWorker;

    private volatile boolean starved;
    private volatile boolean signalled;
    private volatile @Nullable Thread parked;

    CallDriver(Services services, Job job, Placement placement, Nesting nesting, Thread caller, boolean streaming) {
        this.services = services;
        this.streaming = streaming;
        this.runsOn = placement.threads();
        this.ticket = services.executor.new Ticket(this);
        Call.Setup setup = new Call.Setup(
                services.registry.nextId(),
                placement,
                nesting,
                caller,
                streaming,
                services.surroundings.listenersFor(job.name()),
                services.hedgeHistoryOf(job));
        Job toRun = placement.onExecutor() ? services.transactions.watchResults(job) : job;
        this.call = new Call(toRun, setup, this, services.threads);
    }

    Call call() {
        return call;
    }

    /** {@code onChange} is told of the call's end, and of each slice's if the input or the results are lazy. */
    void start(Runnable onChange) {
        this.onChange = onChange;
        // Nothing but its reader may keep a stream's call alive.
        services.registry.add(call, streaming && !call.job().isAsync());
        call.start();
    }

    // As the call's owner

    @Override
    public void demandChanged() {
        switch (runsOn) {
            case CALLER -> signal();
            case SIGNALLER -> runOnSignaller();
            case EXECUTOR, EXECUTOR_OR_CALLER -> ticket.offer();
        }
    }

    @Override
    public void progressed() {
        signal();
        onChange.run();
    }

    @Override
    public void ended() {
        try {
            services.registry.remove(call.status().id());
            ExtraThreads used = extraThreads;
            if (used != null) {
                used.ended(this);
            }
        } finally {
            progressed();
        }
    }

    // On the executor

    @Override
    public int demand() {
        int demand = runsOn == Threads.CALLER ? 0 : call.demand();
        return wantsOneWorker ? Math.min(demand, threads() == 0 ? 1 : 0) : demand;
    }

    @Override
    public int running() {
        return call.running();
    }

    @Override
    public int threads() {
        return call.threadCount();
    }

    @Override
    public int depth() {
        return call.nesting().depth();
    }

    @Override
    public @Nullable Stay join() {
        WorkerStay stay = new WorkerStay();
        return stay.runner == null ? null : stay;
    }

    /** It is allocated before it joins, so that a lack of memory cannot leave a slot open with no thread. */
    private final class WorkerStay implements Stay {

        private final @Nullable SliceRunner runner = joinAsWorker(ticket::shouldYield);

        @Override
        public void work() {
            workAs(Objects.requireNonNull(runner), false);
        }

        @Override
        public void leave() {
            leaveAs(Objects.requireNonNull(runner));
        }
    }

    private @Nullable SliceRunner joinAsWorker(BooleanSupplier shouldLeave) {
        SliceRunner runner = runsOn == Threads.CALLER ? null : call.join(false, shouldLeave);
        if (runner != null) {
            starved = false;
            if (call.job().isAsync()) {
                extraThreads().joinedAsyncCall(this, runner);
            }
        }
        return runner;
    }

    private void workAs(SliceRunner runner, boolean onCaller) {
        runner.work();
        CallerBound bound = runner.callerBound();
        if (bound == null) {
            return;
        }
        if (!onCaller && call.placement().threads() == Threads.EXECUTOR_OR_CALLER) {
            services.placer.noteMoveToCaller(call.job(), bound);
            call.status().serialize(bound.kind());
            runsOn = Threads.CALLER;
            ticket.offer();
        } else {
            call.stop(StopReason.of(StopReason.Kind.REFUSED, Placer.refusal(call.job(), bound)));
        }
    }

    private void leaveAs(SliceRunner runner) {
        try {
            ExtraThreads used = extraThreads;
            if (used != null) {
                used.left(runner);
            }
        } finally {
            runner.leave();
        }
    }

    // On an extra thread

    @Override
    public void starved() {
        if (call.job().isAsync()) {
            startExtraThread();
        } else {
            starved = true;
            signal();
        }
    }

    @Override
    public boolean requestAgain() {
        ticket.offer();
        return needsThread();
    }

    private boolean needsThread() {
        return threads() == 0 && demand() > 0;
    }

    private void startExtraThread() {
        if (!needsThread() || !extraThreads().reserve(this, !call.job().isAsync())) {
            return;
        }
        try {
            services.executor.startExtra(this::workOnExtraThread);
        } catch (OutOfMemoryError noThread) {
            extraThreads().started(this, null);
            call.stop(StopReason.noThread(noThread));
        }
    }

    private void workOnExtraThread() {
        SliceRunner runner = joinAsWorker(() -> threads() > 1);
        extraThreads().started(this, runner);
        ticket.offer();
        if (runner == null) {
            extraThreads().left(null);
            return;
        }
        try {
            workAs(runner, false);
        } finally {
            leaveAs(runner);
        }
    }

    private ExtraThreads extraThreads() {
        ExtraThreads known = extraThreads;
        if (known == null) {
            known = services.extraThreadsOf(call.job(), depth());
            extraThreads = known;
        }
        return known;
    }

    // On the application's threads

    /** Says that this thread will {@link #await} the call's end. Reading a lazy input may keep it from that for long. */
    void expectAwait() {
        wantsOneWorker = call.placement().onExecutor()
                && call.job().input() instanceof Slices
                && services.executor.isQuiet()
                && services.smallCalls.shouldTry();
    }

    /** Runs slices if they are this thread's to run, or else waits for a signal since the last wait. */
    void await() {
        boolean hasWaited = wantsOneWorker;
        if (hasWaited) {
            awaitSmallCall();
        }
        if (runsOn == Threads.CALLER ? workHere() : relieveStarvation()) {
            return;
        }
        if (!hasWaited && !signalled && services.executor.isQuiet()) {
            services.callersSpin.until(() -> signalled);
        }
        parkUnlessSignalled(LockSupport::park);
        signalled = false;
    }

    /** The park lets a worker run that the system has woken on this thread's processor. */
    private void awaitSmallCall() {
        services.callersSpin.until(() -> signalled);
        parkUnlessSignalled(blocker -> LockSupport.parkNanos(blocker, SMALL_CALL_NANOS));
        services.smallCalls.record(signalled);
        wantsOneWorker = false;
        ticket.offer();
    }

    private void parkUnlessSignalled(Consumer<Call> park) {
        if (!signalled) {
            parked = Thread.currentThread();
            if (!signalled) {
                park.accept(call);
            }
            parked = null;
        }
    }

    /** Returns whether this thread has run slices. */
    private boolean relieveStarvation() {
        if (!starved) {
            return false;
        }
        starved = false;
        if (mayUseCallersThread()) {
            return needsThread() && workHere();
        }
        startExtraThread();
        return false;
    }

    /**
     * A timeout could not end the caller's wait in a slice, and a stream's reader may have another context by now. An
     * interrupt that one slice's outcome sends to the others could hide one that was meant for the caller.
     */
    private boolean mayUseCallersThread() {
        Job job = call.job();
        return runsOn == Threads.EXECUTOR_OR_CALLER
                && !streaming
                && !job.settings().hasTimeout()
                && job.policy() != FailurePolicy.CANCEL
                && job.goal() != Job.Goal.FIRST_SUCCESS
                && (depth() + 1) % CALLS_PER_STACK != 0;
    }

    private boolean workHere() {
        SliceRunner runner = call.join(true, () -> Thread.currentThread().isInterrupted() || threads() > 1);
        if (runner == null) {
            return false;
        }
        try {
            if (call.placement().onExecutor()) {
                ticket.offer();
            }
            workAs(runner, true);
        } finally {
            runner.leave();
        }
        return true;
    }

    /** Whichever thread signals first runs the slices, for the later signals too, and so without recursion. */
    private void runOnSignaller() {
        if (signals.getAndIncrement() == 0) {
            services.threads.callBack(() -> {
                for (int seen = signals.get(); seen != 0; seen = signals.addAndGet(-seen)) {
                    workHere();
                }
            });
        }
    }

    void signal() {
        if (!signalled) {
            signalled = true;
            LockSupport.unpark(parked);
        }
    }
}
