package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.PermitSource;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One call in progress, and the engine's only state machine: it runs, may be stopped, and ends once.
 *
 * <p>It ends when its {@link Crew} is done, or at once when it expires. A slice that succeeds touches only atomics. A
 * failure, a stop and the end take this object's lock, under which no user code runs.
 */
final class Call implements PermitSource.Owner {

    final long id;
    final LongSupplier clock;
    final Job job;
    final Placement placement;
    final Lineage lineage;
    final CallContext context;
    final Ledger ledger;
    final Source source;
    final Verdict verdict;
    final Crew crew;
    final Audience audience;
    final RunningCall status = new CallStatus(this);
    final @Nullable PermitSource turn;

    /** Whether the input or the results are lazy, so that the caller sets the pace. */
    final boolean paced;

    private final Engine engine;
    private final boolean streaming;
    private final long startedAt;
    private final AtomicLong finishedSlices = new AtomicLong();

    // Set by start(), before anything runs.
    private Runnable onChange = () -> {};
    private Runnable onDemand = () -> {};
    private volatile @Nullable Future<?> deadline;

    @GuardedBy("this")
    private long unsuccessfulItems;

    @GuardedBy("this")
    private long failedItems;

    @GuardedBy("this")
    private boolean stoppedByFailure;

    @GuardedBy("this")
    private boolean ending;

    private volatile boolean over;

    /** Takes a place at the shared limit, if there is one, so {@link #start} must follow. */
    Call(Engine engine, Job job, Origin origin, Placement placement, int limit, boolean streaming) {
        this.engine = engine;
        this.id = engine.nextId();
        this.clock = engine.clock();
        this.startedAt = clock.getAsLong();
        this.job = job;
        this.placement = placement;
        this.lineage = origin.lineage();
        this.context = origin.contextFor(placement);
        this.streaming = streaming;
        this.paced = streaming || job.input() instanceof LazyInput;
        this.ledger = job.input() instanceof Slices slices
                ? new EagerLedger(slices)
                : new LazyLedger(!streaming && job.joiner().keepsResults());
        CallSettings.Keys keys = job.settings().keys();
        this.source = keys == null ? new OrderedSource() : KeyedSource.of(keys, ledger);
        this.verdict = new Verdict(job);
        this.crew = new Crew(this, limit, engine);
        this.audience = new Audience(this, engine.listenersFor(status));
        Limiter limiter = job.settings().limiter();
        this.turn = limiter == null ? null : limiter.join(lineage.permit(), this);
    }

    /**
     * Admits the call. Nothing runs until its {@link Feeder} releases slices.
     *
     * @param onChange told when the call is over, and after each slice if the input or the results are lazy
     * @param onDemand told when {@link Crew#demand()} may have changed
     */
    void start(Runnable onChange, Runnable onDemand) {
        this.onChange = onChange;
        this.onDemand = onDemand;
        audience.callStarted();
        try {
            engine.register(this);
            Duration timeout = job.settings().timeout();
            if (timeout != null) {
                deadline = schedule(() -> timeOut(Halt.timedOut("its timeout", timeout), mayInterrupt()), timeout);
            }
        } catch (OutOfMemoryError noTimerThread) {
            abort(Threads.NONE_CREATED, noTimerThread);
        }
    }

    // Running

    void offer() {
        onDemand.run();
    }

    @Override
    public boolean wake() {
        offer();
        return crew.hasSliceToStart();
    }

    /** Records a slice as failed or cancelled, unless it already has an outcome. {@code own} is not interrupted. */
    void fail(Page page, long slice, Outcome.State state, Throwable error, Slot own) {
        boolean isFailure = state == Outcome.State.FAILED;
        boolean stops = isFailure && stopUnlessTolerated(error);
        boolean recorded = record(page, slice, state, error);
        if (stops) {
            stopped(job.policy() == FailurePolicy.CANCEL, own);
        }
        if (recorded) {
            verdict.logForgone();
            audience.sliceFinished(page.index(slice), state, error);
        } else if (isFailure && !page.failedWith(slice, error)) {
            verdict.addLateFailure(page.index(slice), error);
        }
    }

    private synchronized boolean record(Page page, long slice, Outcome.State state, Throwable error) {
        if (!page.record(slice, new Page.Unsuccessful(state, error))) {
            return false;
        }
        unsuccessfulItems += page.size(slice);
        if (state == Outcome.State.FAILED) {
            failedItems += page.size(slice);
            verdict.addFailure(page.index(slice), error);
        }
        return true;
    }

    /** Returns whether this is the first failure to stop the call: no slice is interrupted again as it cleans up. */
    private synchronized boolean stopUnlessTolerated(Throwable failure) {
        if (job.goesOnAfter(failure)) {
            FanOutException runaway = lineage.runaway().get();
            if (runaway == null) {
                return false;
            }
            verdict.halt(Halt.runaway(runaway));
        }
        source.close();
        boolean isFirst = !stoppedByFailure;
        stoppedByFailure = true;
        return isFirst;
    }

    /** Tells the feeder or the consumer that a slice has really ended. A subscriber may run here, and block. */
    void announce(long slice) {
        if (paced) {
            if (!streaming) {
                ledger.retire(slice);
            }
            finishedSlices.incrementAndGet();
            onChange.run();
        }
    }

    // Stopping

    void satisfy(@Nullable Object result, Slot own) {
        verdict.setWinner(result);
        if (halt(Halt.SATISFIED)) {
            stopped(true, own);
        }
    }

    /** Fails a call that cannot get a thread or a permit for the slices that it has left. */
    @Override
    public void refuse(String reason, Throwable cause) {
        if (!source.isExhausted()) {
            abort(reason, cause);
        }
    }

    void abort(String reason, @Nullable Throwable cause) {
        if (halt(Halt.aborted(reason, cause))) {
            stopped(false, null);
        }
    }

    /** The caller has lost interest. Running slices go on, unless they are subscriptions. */
    void cancel() {
        if (halt(Halt.CANCELLED)) {
            verdict.logForgone();
            engine.callBack(() -> crew.openSlots().forEach(Slot::dispose));
            stopped(false, null);
        }
    }

    void interrupt() {
        if (halt(Halt.INTERRUPTED)) {
            stopped(true, null);
        }
    }

    /** With {@code abandon}, ends the call now; without, once the slice on the caller's thread has returned. */
    void timeOut(Halt timedOut, boolean abandon) {
        if (!halt(timedOut)) {
            return;
        }
        if (abandon) {
            abandonRunningSlices();
        } else {
            stopped(false, null);
        }
    }

    private void abandonRunningSlices() {
        List<Long> abandoned = new ArrayList<>();
        synchronized (this) {
            if (!beginEnding()) {
                return;
            }
            Page.Unsuccessful cell = new Page.Unsuccessful(Outcome.State.ABANDONED, null);
            ledger.forEachOpen(slice -> {
                Page page = source.wasClaimed(slice) ? ledger.page(slice) : null;
                if (page != null && page.record(slice, cell)) {
                    abandoned.add(page.index(slice));
                }
            });
        }
        stopped(true, null);
        abandoned.forEach(index -> audience.sliceFinished(index, Outcome.State.ABANDONED, null));
        end();
    }

    private synchronized boolean halt(Halt halt) {
        if (ending) {
            return false;
        }
        verdict.halt(halt);
        source.close();
        return true;
    }

    /** Follows the closing of the source, so a thread that misses or clears this interrupt claims nothing more. */
    private void stopped(boolean interrupt, @Nullable Slot spared) {
        if (interrupt) {
            crew.openSlots().stream().filter(slot -> slot != spared).forEach(Slot::interrupt);
        }
        offer();
        endIfDone();
    }

    // Ending

    void endIfDone() {
        if (crew.isDone()) {
            endOnce();
        }
    }

    void endOnce() {
        if (beginEnding()) {
            end();
        }
    }

    private synchronized boolean beginEnding() {
        boolean isFirst = !ending;
        ending = true;
        return isFirst;
    }

    private void end() {
        Future<?> timeout = deadline;
        if (timeout != null) {
            timeout.cancel(false);
        }
        if (turn != null) {
            turn.leave();
        }
        engine.unregister(this);
        over = true;
        onChange.run();
    }

    /** Returns the call's result or throws its failure. Called once, when the call is over. */
    @Nullable
    Object conclude(boolean mayThrowInterrupted) throws Throwable {
        Throwable failure = null;
        try {
            return verdict.deliver(ledger, mayThrowInterrupted);
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            audience.callFinished(verdict.notStarted(), failure);
        }
    }

    // For the call's own parts

    /** A slice on the caller's thread may be inside its transaction, whose connection an interrupt could close. */
    boolean mayInterrupt() {
        return placement.onExecutor() || job.isAsync();
    }

    Future<?> schedule(Runnable task, Duration delay) {
        return engine.timer().schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    Executor reporters() {
        return engine.reporters();
    }

    long finishedSlices() {
        return finishedSlices.get();
    }

    boolean isWaitingForPermit() {
        return turn != null && turn.isBlocked();
    }

    boolean isOver() {
        return over;
    }

    /** Whether only a reader of its results, who may never come, can move the call on. */
    boolean isDormant() {
        return streaming && status.waitingFor() == RunningCall.Wait.CALLER;
    }

    synchronized Progress progress() {
        return new Progress(
                unsuccessfulItems + crew.succeededItems(),
                failedItems,
                ledger.itemCount(),
                Duration.ofNanos(clock.getAsLong() - startedAt));
    }
}
