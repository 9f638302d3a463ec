package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Durations;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.PermitSource;
import dev.fanout.internal.outcome.FailureCollector;
import dev.fanout.internal.outcome.FailureLog;
import dev.fanout.internal.outcome.LazyResults;
import dev.fanout.internal.outcome.SliceRange;
import dev.fanout.internal.outcome.SliceResults;
import dev.fanout.internal.outcome.StopReason;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One call in progress.
 *
 * <pre>
 * State     Slices                                      Left by
 * RUNNING   start whenever there is a slot and a permit stop(), or the last outcome
 * STOPPING  start only if they come before a failure    the last outcome, or a timeout that abandons the rest
 * ENDING    never start, and their outcomes are fixed   the thread that got here, once it has told the listeners
 * ENDED     as in ENDING                                nothing; conclude() gives the caller the outcome
 * </pre>
 *
 * <p>Only {@link #stop} leaves RUNNING early, and it closes the backlog before it interrupts, so a thread that misses
 * or clears an interrupt can start nothing more. The call ends when its backlog is exhausted and no slot is awaited. A
 * slot records its slice's outcome before it closes, so whoever closes the last one sees every outcome.
 *
 * <p>A plain slice that succeeds takes no lock. Opening a slot, a failure, a stop and the end take this object's, under
 * which neither the user's code nor the owner runs.
 */
public final class Call implements PermitSource.Owner {

    /** Whoever finds threads for a call and waits for it. No method may block. */
    public interface Owner {

        /** Says that {@link #demand} may have changed. */
        void demandChanged();

        /** Says that a slice has ended, if the call's input or its results are lazy. */
        void progressed();

        void ended();
    }

    /** Why a call is not starting another slice. */
    public enum Wait {
        SHARED_LIMIT,
        THREAD,
        /** Its own limit is reached, or the slices that are left depend on running ones. */
        RUNNING_SLICES,
        /** For its lazy input, or for its results to be read. */
        CALLER
    }

    /**
     * The circumstances of a call.
     *
     * @param caller the thread that made it, which needs no context set
     * @param streaming whether results are delivered one by one, and not combined at the end
     * @param hedgeHistory that of the job's method, if it hedges
     */
    public record Setup(
            long id,
            Placement placement,
            Nesting nesting,
            Thread caller,
            boolean streaming,
            List<? extends FanOutListener> listeners,
            @Nullable HedgeHistory hedgeHistory) {}

    private enum State {
        RUNNING,
        STOPPING,
        ENDING,
        ENDED
    }

    /** An outcome that was recorded under the lock, and that the listeners are told of after it. */
    private record DecidedSlice(
            SliceRange range,
            long slice,
            Outcome.State state,
            @Nullable Throwable error) {}

    private final Job job;
    private final Setup setup;
    private final Owner owner;
    private final EngineThreads threads;
    private final SliceResults results;
    private final Backlog backlog;
    private final FailureCollector failures;
    private final Slots slots = new Slots();
    private final CallStatus status;
    private final CallListeners listeners;
    private final @Nullable PermitSource permits;

    /** Whether the input or the results are lazy, so that the owner has to hear of each slice. */
    private final boolean isLazy;

    /** Runners that have yet to make their first claim, each of which has a slice spoken for. */
    private final AtomicInteger arriving = new AtomicInteger();

    private final AtomicLong decidedSlices = new AtomicLong();
    private volatile State state = State.RUNNING;
    private volatile @Nullable Future<?> deadline;

    /** The strongest effect of a stop so far. Only a stronger one visits the slots again. */
    @GuardedBy("this")
    private StopReason.Effect effect = StopReason.Effect.AWAIT;

    /** The results in the order of their coming, for a call that wants only the first. */
    @GuardedBy("this")
    private final List<@Nullable Object> successes = new ArrayList<>();

    /** Takes a place at the shared limit, if there is one, so {@link #start} must follow. */
    public Call(Job job, Setup setup, Owner owner, EngineThreads threads) {
        setup.nesting().checkDepth(job.name());
        CallSettings settings = job.settings();
        this.job = job;
        this.setup = setup;
        this.owner = owner;
        this.threads = threads;
        this.isLazy = setup.streaming() || job.input() instanceof LazyInput;
        this.results = job.input() instanceof Slices slices
                ? new SliceRange(slices, 0, 0)
                : new LazyResults(!setup.streaming() && job.joiner().keepsResults(), job.policy());
        this.backlog = newBacklog(settings);
        this.failures = new FailureCollector(job);
        this.status = new CallStatus(setup.id(), job, setup.placement(), slots, threads);
        this.listeners = new CallListeners(status, setup.listeners(), reporterTo(settings.onProgress()));
        this.permits = settings.limiter() == null
                ? null
                : settings.limiter().join(setup.nesting().permit(), this);
    }

    @SuppressWarnings("NullAway") // It reads only the fields that are set by then.
    private Backlog newBacklog(CallSettings settings) {
        HedgeHistory history = placement().inTransaction() ? null : setup.hedgeHistory();
        return new Backlog(
                settings.keys() == null ? new OrderedQueue() : new KeyedQueue(settings.keys(), results),
                placement().mayRetry() && settings.overloadRetries() > 0
                        ? new Retries(settings.overloadRetries(), threads, this::offer)
                        : null,
                history == null ? null : new Hedges(settings.hedges(), history, threads, this::offer));
    }

    private @Nullable ProgressReporter reporterTo(@Nullable Consumer<Progress> consumer) {
        return consumer == null ? null : new ProgressReporter(() -> report(consumer), job, placement(), threads);
    }

    private void report(Consumer<Progress> consumer) {
        try {
            consumer.accept(status.progress());
        } catch (Throwable failure) {
            listeners.warn(consumer, failure);
        }
    }

    /** Starts the clock. Nothing runs until an {@link InputReader} releases slices. */
    public void start() {
        listeners.callStarted();
        CompletableFuture<FanOutException> touched = placement().fenceTouched();
        if (touched != null) {
            Future<?> _ = touched.thenAccept(touch -> stop(StopReason.of(StopReason.Kind.REFUSED, touch)));
        }
        try {
            Duration timeout = job.settings().timeout();
            if (timeout != null) {
                deadline = threads.schedule(() -> timeOut(timeout), timeout);
            }
        } catch (OutOfMemoryError noTimerThread) {
            stop(StopReason.noThread(noTimerThread));
        }
    }

    private void timeOut(Duration timeout) {
        Limiter limiter = job.settings().limiter();
        String waiting = limiter != null && running() == 0 && isWaitingForPermit()
                ? " while it waited for the shared limit '" + limiter.name() + "'"
                : "";
        stop(StopReason.timedOut("its timeout of " + Durations.format(timeout) + waiting));
    }

    // Threads and slots

    /** Returns how many more threads the call could use now. It may overstate, but never understates. */
    public int demand() {
        if (isWaitingForPermit()) {
            return 0;
        }
        long unclaimed = backlog.ready() + backlog.hedgesDue() - arriving.get();
        long useful = permits == null ? unclaimed : Math.min(unclaimed, permits.worthTrying());
        return (int) Math.max(0, Math.min(useful, freeSlots()));
    }

    private int freeSlots() {
        // In this order, as a slot is reserved for a retry before it is closed.
        return status.limit() - slots.size() - backlog.reservedSlots();
    }

    /**
     * Gives this thread a slot, or returns null if the call has no use for it.
     *
     * @param onCaller whether the thread is the application's, and not a worker
     */
    public synchronized @Nullable SliceRunner join(boolean onCaller, BooleanSupplier shouldLeave) {
        if (demand() == 0) {
            return null;
        }
        SliceRunner runner = new SliceRunner(this, openSlot(onCaller), shouldLeave);
        arriving.incrementAndGet();
        return runner;
    }

    void runnerArrived() {
        arriving.decrementAndGet();
    }

    /** Leaves a slot to its pending slice, and gives this thread another if there is a slice for it. */
    synchronized @Nullable Slot nextSlot(Slot pending) {
        Slot next = hasSliceToStart() ? openSlot(pending.onCaller) : null;
        slots.releaseThread(pending);
        return next;
    }

    /** An interrupt could close the connection of the caller's transaction, and a timeout may not use one there. */
    private Slot openSlot(boolean onCaller) {
        boolean mayInterrupt =
                !onCaller || !(placement().inTransaction() || job.settings().hasTimeout());
        boolean mayAbandon = !placement().isFenced() && (mayInterrupt || job.isAsync());
        return slots.open(new Slot(onCaller, mayInterrupt, mayAbandon));
    }

    void close(Slot slot) {
        slots.close(slot);
        afterLeaving();
    }

    private void afterLeaving() {
        try {
            offer();
        } finally {
            if (!endIfDone()) {
                progressed();
            }
        }
    }

    /** Interrupts one slot whose slice has been decided without it, and no longer waits for it. */
    void abandon(Slot slot) {
        slot.interrupt(threads);
        slots.abandon(slot);
        afterLeaving();
    }

    void offer() {
        owner.demandChanged();
    }

    @Override
    public boolean wake() {
        offer();
        return hasSliceToStart();
    }

    @Override
    public boolean hasSliceReady() {
        return backlog.ready() > 0;
    }

    @Override
    public void refuse(String reason, Throwable cause) {
        if (!backlog.isExhausted()) {
            // The limit's thread must not come to run the caller's continuations.
            threads.callBackElsewhere(() -> abort(reason, cause));
        }
    }

    // Outcomes

    /** Follows the recording of a slice's result. */
    void succeeded(SliceRange range, long slice, @Nullable Object result, @Nullable Object kept) {
        if (job.goal() == Job.Goal.FIRST_SUCCESS) {
            synchronized (this) {
                successes.add(result);
            }
            stop(StopReason.SATISFIED);
        } else if (job.joiner().endsCall(kept)) {
            failures.addFinalResult(range.index(slice));
            stop(StopReason.after(slice));
        }
        announce(range, slice, Outcome.State.SUCCEEDED, null);
    }

    /** Records a slice's failure and applies the failure policy. Returns false if the slice already had an outcome. */
    boolean recordFailure(SliceRange range, long slice, Throwable error, List<@Nullable Object> elements) {
        StopReason reason = reasonToStop(slice, error);
        SliceRange.Unsuccessful outcome = reason == null && job.policy() == FailurePolicy.SKIP
                ? SliceRange.Unsuccessful.SKIPPED
                : new SliceRange.Unsuccessful(Outcome.State.FAILED, error, reason == null, elements);
        boolean recorded;
        synchronized (this) {
            recorded = record(range, slice, outcome);
            if (recorded) {
                failures.add(range.index(slice), error);
            }
        }
        if (reason != null) {
            stop(reason);
        }
        if (recorded) {
            // The thread that touched the fence first may not have stopped the call yet.
            if (!placement().wasFenceTouched()) {
                failures.logThoseNeverThrown();
            }
            announce(range, slice, Outcome.State.FAILED, error);
        }
        return recorded;
    }

    private @Nullable StopReason reasonToStop(long slice, Throwable error) {
        if (!job.goesOnAfter(error)) {
            return job.policy() == FailurePolicy.CANCEL ? StopReason.SLICE_CANCELLING : StopReason.after(slice);
        }
        FanOutException tooDeep = nesting().tooDeep().get();
        return tooDeep == null ? null : StopReason.of(StopReason.Kind.NESTED_TOO_DEEP, tooDeep);
    }

    /** Records that a slice gave up because the call has stopped. */
    void recordCancelled(SliceRange range, long slice, Throwable error) {
        if (record(range, slice, SliceRange.Unsuccessful.of(Outcome.State.CANCELLED, error))) {
            announce(range, slice, Outcome.State.CANCELLED, error);
        }
    }

    void addLateFailure(SliceRange range, long slice, Throwable error) {
        failures.addLate(range.index(slice), error);
    }

    private boolean record(SliceRange range, long slice, SliceRange.Unsuccessful outcome) {
        boolean recorded = range.fail(slice, outcome);
        if (recorded) {
            status.countUnsuccessful(outcome.state(), range.size(slice));
        }
        return recorded;
    }

    private void announce(SliceRange range, long slice, Outcome.State outcome, @Nullable Throwable error) {
        if (!listeners.isEmpty()) {
            listeners.sliceFinished(range.index(slice), outcome, error);
        }
        if (isLazy) {
            if (!setup.streaming()) {
                results.retire(slice);
            }
            decidedSlices.incrementAndGet();
        }
    }

    /** Comes after a pending slice has given up its permit, as a subscriber may run here and block. */
    void progressed() {
        if (isLazy) {
            owner.progressed();
        }
    }

    // Stopping and ending

    void abort(String reason, @Nullable Throwable cause) {
        stop(cause instanceof OutOfMemoryError ? StopReason.OUT_OF_MEMORY : StopReason.aborted(reason, cause));
    }

    /** The only way to stop a call. Any thread may use it, any number of times. */
    public void stop(StopReason reason) {
        List<DecidedSlice> decided;
        List<Slot> running;
        boolean ends;
        synchronized (this) {
            if (!isOver() || reason.comesFromCaller()) {
                failures.add(reason);
            }
            if (isOver() || !reason.dropsSlices()) {
                return;
            }
            state = State.STOPPING;
            List<Retries.Retry> dropped = backlog.closeFrom(reason.firstUnwanted());
            decided = new ArrayList<>();
            for (Retries.Retry retry : dropped) {
                decide(retry.range(), retry.slice(), Outcome.State.CANCELLED, retry.refusal(), decided);
            }
            running = reason.effect().compareTo(effect) > 0 ? slots.toList() : List.of();
            effect = Collections.max(List.of(effect, reason.effect()));
            if (reason.effect() == StopReason.Effect.ABANDON) {
                running.forEach(slots::abandon);
            }
            // Before any interrupt, so that a timeout's report shows the slices as they were at that moment.
            ends = tryEnd(decided);
        }
        try {
            running.forEach(slot -> tell(slot, reason.effect()));
            failures.logThoseNeverThrown();
            offer();
        } finally {
            announceAll(decided, ends);
        }
    }

    private void tell(Slot slot, StopReason.Effect stopEffect) {
        if (stopEffect != StopReason.Effect.DISPOSE) {
            slot.interrupt(threads);
        } else if (job.completion() == Job.Completion.SUBSCRIPTION) {
            slot.dispose(threads);
        }
    }

    /** Returns whether this has ended the call. */
    boolean endIfDone() {
        if (slots.awaited() > 0) {
            return false;
        }
        List<DecidedSlice> decided;
        boolean ends;
        synchronized (this) {
            // The usual end allocates nothing, so it comes even when memory has run out.
            decided = effect == StopReason.Effect.ABANDON ? new ArrayList<>() : List.of();
            ends = tryEnd(decided);
        }
        announceAll(decided, ends);
        return ends;
    }

    @GuardedBy("this")
    private boolean tryEnd(List<DecidedSlice> decided) {
        if (isOver() || slots.awaited() > 0 || !backlog.isExhausted()) {
            return false;
        }
        if (effect == StopReason.Effect.ABANDON) {
            results.undecided().filter(backlog.slices()::wasClaimed).forEach(slice -> {
                SliceRange range = results.rangeOf(slice);
                if (range != null) {
                    decide(range, slice, Outcome.State.ABANDONED, null, decided);
                }
            });
        }
        state = State.ENDING;
        return true;
    }

    private boolean isOver() {
        return state == State.ENDING || state == State.ENDED;
    }

    private void decide(
            SliceRange range,
            long slice,
            Outcome.State outcome,
            @Nullable Throwable error,
            List<DecidedSlice> decided) {
        if (record(range, slice, SliceRange.Unsuccessful.of(outcome, error))) {
            decided.add(new DecidedSlice(range, slice, outcome, error));
        }
    }

    /** Tells others, outside the lock, of the slices that were decided under it, and perhaps of the end. */
    private void announceAll(List<DecidedSlice> decided, boolean ends) {
        try {
            for (DecidedSlice each : decided) {
                announce(each.range(), each.slice(), each.state(), each.error());
            }
            Future<?> timeout = deadline;
            if (ends && timeout != null) {
                timeout.cancel(false);
            }
            if (ends && permits != null) {
                permits.leave();
            }
        } finally {
            if (ends) {
                state = State.ENDED;
                owner.ended();
            }
        }
    }

    /** Returns the call's result or throws its failure. Called once, after the call has ended. */
    public @Nullable Object conclude(boolean mayThrowInterrupted) throws Throwable {
        Throwable failure = null;
        try {
            return outcome(mayThrowInterrupted);
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            listeners.callFinished(failure);
        }
    }

    private @Nullable Object outcome(boolean mayThrowInterrupted) throws Throwable {
        if (failures.isClean() && job.goal() == Job.Goal.RESULTS) {
            return results.combine(job.joiner(), true);
        }
        FanOutReport report = results.report(job.joiner());
        status.setNotStarted(report.count(Outcome.State.NOT_STARTED));
        Throwable failure = failures.conclude(report, mayThrowInterrupted);
        if (failure != null) {
            throw failure;
        }
        return switch (job.goal()) {
            case RESULTS -> results.combine(job.joiner(), false);
            case FIRST_SUCCESS -> winner();
            case REPORT -> report;
        };
    }

    private synchronized @Nullable Object winner() {
        return successes.get(0);
    }

    /** Returns what stands in for {@link #conclude} if the call is garbage collected first. It does not keep the call. */
    public Runnable conclusionIfDropped() {
        FailureLog log = failures.log();
        CallListeners remaining = listeners.withoutProgress();
        CallName name = job.name();
        return () -> {
            log.close(null, false);
            remaining.callFinished(new CancellationException(name + " was cancelled"));
        };
    }

    // What others may know

    public Job job() {
        return job;
    }

    public CallStatus status() {
        return status;
    }

    public Placement placement() {
        return setup.placement();
    }

    public Nesting nesting() {
        return setup.nesting();
    }

    public SliceResults results() {
        return results;
    }

    public FailureCollector failures() {
        return failures;
    }

    public boolean hasEnded() {
        return state == State.ENDED;
    }

    /** Whether it has stopped or ended, so that no more of its input is wanted. */
    boolean isClosed() {
        return state != State.RUNNING;
    }

    /** Whether every slice that is going to run has started. */
    public boolean hasStartedAll() {
        return backlog.isExhausted();
    }

    /** Returns the number of slices in flight. */
    public int running() {
        return slots.size();
    }

    public int threadCount() {
        return slots.threads();
    }

    public Wait waitingFor() {
        if (hasSliceToStart()) {
            return isWaitingForPermit() ? Wait.SHARED_LIMIT : Wait.THREAD;
        }
        return running() > 0 ? Wait.RUNNING_SLICES : backlog.reservedSlots() > 0 ? Wait.SHARED_LIMIT : Wait.CALLER;
    }

    /** Whether only a reader of its results, who may never come, can move the call on. */
    public boolean isDormant() {
        return setup.streaming() && waitingFor() == Wait.CALLER;
    }

    public Thread caller() {
        return setup.caller();
    }

    /** Returns the threads that are running slices now. */
    public List<Thread> sliceThreads() {
        return slots.toList().stream()
                .map(Slot::thread)
                .filter(Objects::nonNull)
                .toList();
    }

    private boolean hasSliceToStart() {
        return freeSlots() > 0 && hasSliceReady();
    }

    private boolean isWaitingForPermit() {
        return permits != null && permits.isBlocked();
    }

    /** The caller's own thread needs no context set, and a decorator's clean-up would take its own away. */
    CallContext contextFor(Slot slot) {
        return slot.onCaller && Thread.currentThread() == setup.caller()
                ? CallContext.NONE
                : placement().context();
    }

    Backlog backlog() {
        return backlog;
    }

    CallListeners listeners() {
        return listeners;
    }

    @Nullable
    PermitSource permits() {
        return permits;
    }

    EngineThreads threads() {
        return threads;
    }

    long decidedSlices() {
        return decidedSlices.get();
    }
}
