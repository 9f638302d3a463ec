package dev.fanout.internal.call;

import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.limit.Permit;
import dev.fanout.internal.limit.PermitSource;
import dev.fanout.internal.outcome.SliceRange;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's stay in a call. It sets the caller's context once, and then runs attempt after attempt until none is
 * ready or the thread is wanted elsewhere.
 *
 * <p>A permit is taken by the thread that is about to use it. One that was set aside for a call with no thread could
 * deadlock with nested calls.
 */
public final class SliceRunner {

    private final Call call;
    private final BooleanSupplier shouldLeave;

    /** Null once the last slot has stayed with a pending slice. */
    private volatile @Nullable Slot slot;

    private @Nullable Permit permit;
    private @Nullable Attempt previous;
    private boolean arrived;
    private @Nullable CallerBound callerBound;

    SliceRunner(Call call, Slot slot, BooleanSupplier shouldLeave) {
        this.call = call;
        this.slot = slot;
        this.shouldLeave = shouldLeave;
    }

    /** Runs slices on this thread. {@link #leave} must follow. */
    public void work() {
        Thread thread = Thread.currentThread();
        try {
            call.contextFor(Objects.requireNonNull(slot)).run(() -> {
                if (Thread.currentThread() == thread && !arrived) {
                    arrive();
                    Nesting.run(
                            () -> call.nesting().inside(call.placement(), permit),
                            () -> call.listeners().inScopes(this::runAttempts, 0));
                }
            });
            if (!arrived) {
                call.abort("a TaskDecorator did not run its task on the thread that it was given", null);
            }
        } catch (CallerBound bound) {
            callerBound = bound;
        } catch (Throwable failure) {
            call.abort("the caller's context could not be set on a worker, or removed from it", failure);
        }
    }

    private void arrive() {
        arrived = true;
        call.runnerArrived();
    }

    private void runAttempts() {
        Job.Body body = call.job().bodies().get();
        Slot current = Objects.requireNonNull(slot);
        boolean ownsInterruptFlag = !current.onCaller;
        current.bind();
        try {
            do {
                if (ownsInterruptFlag) {
                    // An interrupt that one slice left behind must not hit the next.
                    Thread.interrupted();
                }
                Attempt attempt = nextAttempt(current);
                if (attempt == null) {
                    return;
                }
                CompletionStage<?> pending = attempt.run(body);
                if (pending != null) {
                    Slot next = leaveSlotTo(attempt, pending, current);
                    if (next == null) {
                        return;
                    }
                    current = next;
                    current.bind();
                } else if (attempt.leftSlotReusable()) {
                    call.progressed();
                } else {
                    return;
                }
            } while (!shouldLeave.getAsBoolean());
        } finally {
            current.unbind();
            releasePermit();
            if (ownsInterruptFlag) {
                Thread.interrupted();
            }
        }
    }

    /** Returns this thread's next slot, if the call has a use for one. */
    private @Nullable Slot leaveSlotTo(Attempt attempt, CompletionStage<?> pending, Slot current) {
        current.unbind();
        Slot next = call.nextSlot(current);
        slot = next;
        permit = null;
        previous = null;
        attempt.await(pending);
        return next;
    }

    private @Nullable Attempt nextAttempt(Slot current) {
        Backlog backlog = call.backlog();
        if (!holdPermit()) {
            return nextHedge(current, backlog);
        }
        Retries.Retry retry =
                backlog.retries() == null ? null : backlog.retries().poll();
        if (retry != null) {
            call.listeners().sliceRepeated(false);
            return begin(current, retry.range(), retry.slice(), retry.refusals());
        }
        long slice = backlog.slices().claim();
        if (backlog.slices().heldBack() > 0) {
            // Slices that wait for their key leave room for more of a lazy input.
            call.progressed();
        }
        // A call that has just timed out may already have let go of the slice.
        SliceRange range = slice == SliceQueue.NONE ? null : call.results().rangeOf(slice);
        if (range == null) {
            return nextHedge(current, backlog);
        }
        if (!call.listeners().isEmpty()) {
            call.listeners().sliceStarted(range.index(slice));
        }
        return begin(current, range, slice, 0);
    }

    private Attempt begin(Slot current, SliceRange range, long slice, int refusals) {
        if (previous != null && previous.canBeReused()) {
            return previous.reuse(permit, range, slice, refusals);
        }
        Hedges hedges = call.backlog().hedges();
        Hedges.Race race = hedges == null ? null : hedges.new Race(range, slice, refusals);
        Attempt attempt = new Attempt(call, current, permit, range, slice, refusals, race);
        if (race != null) {
            race.enter(attempt);
        }
        previous = attempt;
        return attempt;
    }

    private @Nullable Attempt nextHedge(Slot current, Backlog backlog) {
        Hedges hedges = backlog.hedges();
        if (hedges == null || hedges.due() == 0 || call.hasSliceReady()) {
            return null;
        }
        PermitSource permits = call.permits();
        if (permits != null) {
            releasePermit();
            permit = permits.tryAcquireSpare();
            if (permit == null) {
                hedges.postpone();
                return null;
            }
        }
        Hedges.Race race = hedges.poll();
        if (race == null) {
            return null;
        }
        Attempt hedge = new Attempt(call, current, permit, race.range, race.slice, race.refusals, race);
        if (!race.enter(hedge)) {
            return null;
        }
        call.listeners().sliceRepeated(true);
        return hedge;
    }

    /** Returns whether the shared limit, if there is one, lets a slice start. */
    private boolean holdPermit() {
        PermitSource permits = call.permits();
        if (permits == null || (permit != null && permit.isReusable())) {
            return true;
        }
        releasePermit();
        permit = call.hasSliceReady() ? permits.tryAcquire() : null;
        return permit != null;
    }

    private void releasePermit() {
        Permit held = permit;
        if (held != null) {
            permit = null;
            held.release();
        }
    }

    /** Returns what kept this thread from running any slice, if it lacked some of the caller's state. */
    public @Nullable CallerBound callerBound() {
        return callerBound;
    }

    /** Whether this thread is held by a slice that its call no longer waits for. */
    public boolean isAbandoned() {
        Slot current = slot;
        return current != null && current.abandoned;
    }

    /** Frees the slot, which may end the call. */
    public void leave() {
        if (!arrived) {
            arrive();
        }
        Slot last = slot;
        if (last != null) {
            call.close(last);
        } else {
            call.offer();
        }
    }
}
