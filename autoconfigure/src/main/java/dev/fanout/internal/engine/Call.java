package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.internal.limit.Gate;
import dev.fanout.internal.limit.Turn;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One call in progress, and the engine's only state machine.
 *
 * <p>Threads {@link #enter} as lanes, each slice in flight occupies a {@link Slot}, and the call ends when its source
 * is exhausted and the last of both has gone, or at once when it expires. A slice that succeeds touches only atomics.
 * Everything else takes this object's lock, under which no user code runs and no other lock but the source's, the
 * ledger's and the verdict's is taken.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Volatile counters are written under the lock alone.
final class Call implements RunningCall, Turn.Owner {

    final Job job;
    final Placement placement;
    final Lineage lineage;
    final CallContext context;
    final Ledger ledger;
    final Source source;
    final Verdict verdict;
    final Solo solo;

    /** Whether the input or the results are lazy, so that the caller sets the pace. */
    final boolean paced;

    private final Engine engine;
    private final long id;
    private final int limit;
    private final boolean streaming;
    private final long startedAt = System.nanoTime();
    private final AtomicLong finishedSlices = new AtomicLong();
    private final AtomicInteger arriving = new AtomicInteger();
    private final @Nullable Ramp ramp;

    // Set by start(), before any other thread can see the call.
    private Runnable onChange = () -> {};
    private Runnable onDemand = () -> {};
    private Audience audience = Audience.NONE;
    private @Nullable Turn turn;
    private volatile @Nullable Future<?> deadline;

    @GuardedBy("this")
    private final OpenSlots slots = new OpenSlots();

    @GuardedBy("this")
    private long unsuccessfulItems;

    @GuardedBy("this")
    private long failedItems;

    @GuardedBy("this")
    private boolean ending;

    @GuardedBy("this")
    private boolean stoppedByFailure;

    // Written under the lock.
    private volatile int running;
    private volatile int threads;

    private volatile boolean over;

    Call(Engine engine, Job job, Origin origin, Placement placement, int limit, boolean streaming) {
        this.engine = engine;
        this.id = engine.nextId();
        this.job = job;
        this.placement = placement;
        this.lineage = origin.lineage();
        this.context = origin.contextFor(placement);
        this.limit = limit;
        this.streaming = streaming;
        this.paced = streaming || job.input() instanceof LazyInput;
        this.ledger = job.input() instanceof Slices slices
                ? new EagerLedger(slices)
                : new LazyLedger(!streaming && job.joiner().keepsResults());
        this.source = sourceFor(job.spec().keys(), ledger);
        this.verdict = new Verdict(job);
        this.solo = new Solo(this, paced);
        this.ramp = job.isAsync() ? new Ramp(this, Math.min(limit, engine.maxThreads()), engine.timer()) : null;
    }

    private static Source sourceFor(CallSpec.@Nullable Keys keys, Ledger ledger) {
        if (keys == null) {
            return new OrderedSource();
        }
        return new KeyedSource(
                slice -> {
                    List<@Nullable Object> items =
                            Objects.requireNonNull(ledger.page(slice)).items(slice);
                    return items.isEmpty() ? null : keys.ofItem().apply(items.get(0));
                },
                keys.perKey());
    }

    /**
     * Admits the call. Nothing runs until its {@link Feeder} releases slices.
     *
     * @param onChange told when the call is over, and after each slice if the input or the results are lazy
     * @param onDemand told when {@link #demand()} may have changed
     */
    void start(Runnable onChange, Runnable onDemand) {
        this.onChange = onChange;
        this.onDemand = onDemand;
        Gate gate = job.spec().gate();
        turn = gate == null ? null : gate.join(lineage.permit(), this);
        audience = Audience.of(this, engine.listenersFor(this));
        audience.callStarted();
        try {
            engine.register(this);
            Duration timeout = job.spec().timeout();
            if (timeout != null) {
                deadline =
                        schedule(() -> timeOut("its timeout of " + Verdict.format(timeout), mayInterrupt()), timeout);
            }
        } catch (OutOfMemoryError noTimerThread) {
            abort(Threads.NONE_CREATED, noTimerThread);
        }
    }

    // Starting slices

    /** Returns how many more threads the call could use now. It may overstate, but never understates. */
    int demand() {
        if (turn != null && turn.isBlocked()) {
            return 0;
        }
        long unclaimed = source.available() - arriving.get();
        int wanted = (int) Math.min(unclaimed, limit - running);
        return Math.max(0, ramp == null ? solo.allow(wanted, threads) : ramp.allow(wanted, threads));
    }

    void offer() {
        onDemand.run();
    }

    /** Gives this thread a lane with a slot, or null if the call has no use for it. */
    synchronized @Nullable Lane enter() {
        if (demand() == 0) {
            return null;
        }
        threads++;
        arriving.incrementAndGet();
        return new Lane(this, addSlot());
    }

    /** Says that a lane is about to make its first claim. */
    void arrived() {
        arriving.decrementAndGet();
    }

    /** Gives a lane whose last slot stayed with a pending slice another one, if the limit allows. */
    synchronized @Nullable Slot nextSlot() {
        return running < limit && source.available() > 0 ? addSlot() : null;
    }

    @GuardedBy("this")
    private Slot addSlot() {
        running++;
        return slots.add(new Slot(this));
    }

    void leave(@Nullable Slot slot) {
        synchronized (this) {
            threads--;
            if (slot != null) {
                removeSlot(slot);
            }
        }
        endIfDone();
    }

    /** Frees the slot of a pending slice that has completed. */
    void free(Slot slot) {
        synchronized (this) {
            removeSlot(slot);
        }
        offer();
        endIfDone();
    }

    @GuardedBy("this")
    private void removeSlot(Slot slot) {
        running--;
        slots.remove(slot);
    }

    @Override
    public boolean wake() {
        offer();
        return source.available() > 0 && running < limit;
    }

    // Slices ending

    /** Records a slice as failed or cancelled, unless it already has an outcome. {@code own} is not interrupted. */
    void fail(Page page, long slice, Outcome.State state, Throwable error, Slot own) {
        boolean isFailure = state == Outcome.State.FAILED;
        FanOutException runaway = lineage.runaway().get();
        if (isFailure && runaway != null && job.goesOnAfter(error)) {
            verdict.halt(Verdict.Halt.RUNAWAY, "", runaway);
        }
        boolean recorded;
        boolean stops;
        synchronized (this) {
            recorded = page.record(slice, new Page.Unsuccessful(state, error));
            if (recorded) {
                unsuccessfulItems += page.size(slice);
                failedItems += isFailure ? page.size(slice) : 0;
            }
            if (recorded && isFailure) {
                verdict.addFailure(page.index(slice), error);
            }
            // Only the first failure stops the call, so that a slice is not interrupted again as it cleans up.
            stops = isFailure && !stoppedByFailure && (runaway != null || !job.goesOnAfter(error));
            if (stops) {
                stoppedByFailure = true;
                source.close();
            }
        }
        if (stops) {
            stopped(job.policy() == FailurePolicy.CANCEL, own);
        }
        if (recorded) {
            verdict.logForgone();
            audience.sliceFinished(page.index(slice), state, error);
        } else if (isFailure && !(page.cell(slice) instanceof Page.Unsuccessful first && first.error() == error)) {
            verdict.addLateFailure(page.index(slice), error);
        }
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

    void seal() {
        source.seal();
        endIfDone();
    }

    /** Slices that were already pulled still run. */
    void inputFailed(Throwable failure) {
        verdict.halt(Verdict.Halt.INPUT_FAILED, "", failure);
    }

    void satisfy(@Nullable Object result, Slot own) {
        verdict.setWinner(result);
        if (halt(Verdict.Halt.SATISFIED, "", null)) {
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
        if (halt(Verdict.Halt.ABORTED, reason, cause)) {
            stopped(false, null);
        }
    }

    /** The caller has lost interest. Running slices go on, unless they are subscriptions. */
    void cancel() {
        if (!over && halt(Verdict.Halt.CANCELLED, "", null)) {
            verdict.logForgone();
            engine.callBack(() -> openSlots().forEach(Slot::dispose));
            stopped(false, null);
        }
    }

    void interrupt() {
        if (halt(Verdict.Halt.INTERRUPTED, "", null)) {
            stopped(true, null);
        }
    }

    /** With {@code abandon}, ends the call now; without, once the slice on the caller's thread has returned. */
    void timeOut(String what, boolean abandon) {
        if (!halt(Verdict.Halt.TIMED_OUT, what, null)) {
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
            if (ending) {
                return;
            }
            ending = true;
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

    private synchronized boolean halt(Verdict.Halt halt, String reason, @Nullable Throwable cause) {
        if (ending) {
            return false;
        }
        verdict.halt(halt, reason, cause);
        source.close();
        return true;
    }

    /** Follows the closing of the source, so a thread that misses or clears this interrupt claims nothing more. */
    private void stopped(boolean interrupt, @Nullable Slot spared) {
        if (interrupt) {
            openSlots().stream().filter(slot -> slot != spared).forEach(Slot::interrupt);
        }
        offer();
        endIfDone();
    }

    private void endIfDone() {
        if (running > 0 || threads > 0) {
            return;
        }
        synchronized (this) {
            if (ending || running > 0 || threads > 0 || !source.isExhausted()) {
                return;
            }
            ending = true;
        }
        end();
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
            audience.callFinished(failure);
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

    synchronized List<Slot> openSlots() {
        return slots.toList();
    }

    @Nullable
    Turn turn() {
        return turn;
    }

    Audience audience() {
        return audience;
    }

    int threads() {
        return threads;
    }

    long finishedSlices() {
        return finishedSlices.get();
    }

    boolean isOver() {
        return over;
    }

    /** Whether only a reader of its results, who may never come, can move the call on. */
    boolean isDormant() {
        return streaming && waitingFor() == Wait.CALLER;
    }

    // For listeners

    @Override
    public long id() {
        return id;
    }

    @Override
    public CallName name() {
        return job.name();
    }

    @Override
    public CallSpec spec() {
        return job.spec();
    }

    @Override
    public int limit() {
        return limit;
    }

    @Override
    public int running() {
        return running;
    }

    @Override
    public long notStarted() {
        return verdict.notStarted();
    }

    @Override
    public Wait waitingFor() {
        if (source.available() > 0 && running < limit) {
            return turn != null && turn.isBlocked() ? Wait.SHARED_LIMIT : Wait.THREAD;
        }
        return running > 0 ? Wait.RUNNING_SLICES : Wait.CALLER;
    }

    @Override
    public synchronized Progress progress() {
        return new Progress(
                unsuccessfulItems + slots.succeededItems(),
                failedItems,
                ledger.itemCount(),
                Duration.ofNanos(System.nanoTime() - startedAt));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    /** Cheaper than an identity hash, which every call would pay for on registration. */
    @Override
    public int hashCode() {
        return Long.hashCode(id);
    }
}
