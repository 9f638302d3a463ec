package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.internal.job.Durations;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.PartialFailure;
import dev.fanout.internal.limit.Permit;
import dev.fanout.internal.outcome.SliceRange;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One run of one slice. Most slices have one attempt; a retry or a hedge is another.
 *
 * <p>An attempt is <em>settled</em> once, by whichever comes first: its own end, its {@code sliceTimeout}, or another
 * attempt's success. In the last two cases its code may still be running, and it keeps its slot and its permit until
 * that ends. An attempt with no timeout and no hedges can only be settled by its own end, so it takes no lock,
 * and its object serves the next attempt too.
 */
final class Attempt implements Hedges.Runner {

    private final Call call;
    private final Slot slot;
    private final Hedges.@Nullable Race race;

    private @Nullable Permit permit;
    private SliceRange range;
    private long slice;
    private int refusals;
    private @Nullable Object argument;
    private @Nullable Future<?> alarm;
    private boolean slotIsReusable;

    @GuardedBy("this")
    private boolean settled;

    /** Set under the lock, if the timeout has decided the slice. */
    private @Nullable FanOutTimeoutException overrun;

    Attempt(
            Call call,
            Slot slot,
            @Nullable Permit permit,
            SliceRange range,
            long slice,
            int refusals,
            Hedges.@Nullable Race race) {
        this.call = call;
        this.slot = slot;
        this.permit = permit;
        this.range = range;
        this.slice = slice;
        this.refusals = refusals;
        this.race = race;
    }

    /** Whether it has ended and no other thread knows it. */
    boolean canBeReused() {
        return slotIsReusable && alarm == null && race == null;
    }

    Attempt reuse(@Nullable Permit nextPermit, SliceRange nextRange, long nextSlice, int nextRefusals) {
        permit = nextPermit;
        range = nextRange;
        slice = nextSlice;
        refusals = nextRefusals;
        slotIsReusable = false;
        return this;
    }

    /** Runs the slice's code. Returns its stage if that is still pending, which {@link #await} must then be given. */
    @Nullable
    CompletionStage<?> run(Job.Body body) {
        Job job = call.job();
        Object result = null;
        Throwable error = null;
        if (permit != null) {
            permit.start(range.weight(slice));
        }
        try {
            Duration timeout = job.settings().sliceTimeout();
            if (timeout != null) {
                alarm = call.threads().schedule(() -> expire(timeout), timeout);
            }
            argument = range.argument(slice);
            result = body.run(argument);
            if (job.isAsync() && result != null) {
                if (!(result instanceof CompletableFuture<?> future && hasSucceeded(future))) {
                    return (CompletionStage<?>) result;
                }
                result = future.join();
            }
        } catch (Throwable thrown) {
            error = thrown;
        }
        end(result, error);
        return null;
    }

    /** A subclass may refuse to be asked, as a minimal stage does. */
    private static boolean hasSucceeded(CompletableFuture<?> future) {
        return future.getClass() == CompletableFuture.class && future.state() == Future.State.SUCCESS;
    }

    /** Whether the attempt ended in time and needs no retry, so that its slot can go on to the next slice. */
    boolean leftSlotReusable() {
        return slotIsReusable;
    }

    /** Takes over the slot and the permit, and gives them up when the stage completes, which may be at once. */
    void await(CompletionStage<?> stage) {
        try {
            CompletionStage<?> _ = stage.handle((result, error) -> {
                boolean wrapped = error instanceof CompletionException && error.getCause() != null;
                complete(result, wrapped ? error.getCause() : error);
                return null;
            });
        } catch (Throwable refused) {
            complete(null, refused);
        }
        if (call.job().completion() == Job.Completion.SUBSCRIPTION) {
            slot.subscribed((Future<?>) stage, call.threads());
        }
    }

    private void complete(@Nullable Object result, @Nullable Throwable error) {
        try {
            end(result, error);
        } catch (Throwable unexpected) {
            call.abort("a slice's outcome could not be recorded", unexpected);
        } finally {
            if (permit != null) {
                permit.release();
            }
            call.close(slot);
        }
    }

    private void end(@Nullable Object result, @Nullable Throwable thrown) {
        Throwable error = thrown instanceof PartialFailure partial ? partial.failure() : thrown;
        if ((alarm != null || race != null) && !settleInTime()) {
            endLate(error);
            return;
        }
        Duration retryDelay = tellLimit(error);
        if (race != null && !race.leave(this, endingOf(error))) {
            endLate(error);
            return;
        }
        if (error != null && retryDelay != null && retry(error, retryDelay)) {
            return;
        }
        if (error == null) {
            succeed(result);
        } else {
            fail(error, thrown instanceof PartialFailure partial ? partial.elements() : List.of());
        }
        if (race != null) {
            race.stopLosers();
        }
        call.backlog().slices().finished(slice);
        slotIsReusable = true;
    }

    private static Hedges.Ending endingOf(@Nullable Throwable error) {
        if (error == null) {
            return Hedges.Ending.SUCCESS;
        }
        return error instanceof Error ? Hedges.Ending.ERROR_OR_TIMEOUT : Hedges.Ending.EXCEPTION;
    }

    private boolean settleInTime() {
        if (alarm != null) {
            alarm.cancel(false);
        }
        return settle();
    }

    private synchronized boolean settle() {
        boolean isFirst = !settled;
        settled = true;
        return isFirst;
    }

    /** Returns how long to wait before a retry, if the service refused the slice for overload. */
    private @Nullable Duration tellLimit(@Nullable Throwable error) {
        if (permit == null) {
            return null;
        }
        if (error == null) {
            permit.succeeded();
            return null;
        }
        return permit.failed(error, refusals, call.job().settings().overloadRetries() > 0);
    }

    /** Returns whether the refusal has been dealt with. */
    private boolean retry(Throwable refusal, Duration delay) {
        Retries retries = call.backlog().retries();
        if (retries == null || !retries.allows(refusals + 1) || refusal instanceof Error) {
            return false;
        }
        if (!retries.add(new Retries.Retry(range, slice, refusals + 1, refusal), delay)) {
            call.recordCancelled(range, slice, refusal);
        }
        return true;
    }

    private void succeed(@Nullable Object result) {
        Object kept;
        try {
            kept = call.job().joiner().keep(result);
        } catch (Throwable unreadable) {
            fail(unreadable, List.of());
            return;
        }
        if (range.succeed(slice, kept)) {
            range.returnArgument(slice, argument);
            slot.countSuccess(range.size(slice));
            call.succeeded(range, slice, result, kept);
        }
    }

    private void fail(Throwable error, List<@Nullable Object> elements) {
        if (slot.wasToldToGiveUp() && Interruptions.isFromInterrupt(error)) {
            call.recordCancelled(range, slice, error);
            return;
        }
        boolean onCaller = slot.onCaller && slot.thread() == Thread.currentThread();
        if (onCaller && call.job().goesOnAfter(error) && Interruptions.wasTakenBy(error)) {
            // The slice took an interrupt that was meant for the caller, whose thread this is.
            Thread.currentThread().interrupt();
        }
        if (call.recordFailure(range, slice, error, elements)) {
            range.returnArgument(slice, argument);
        } else {
            call.addLateFailure(range, slice, error);
        }
    }

    /** Ends an attempt that does not decide its slice. A hedge's exception is not news, but an overrun's is. */
    private void endLate(@Nullable Throwable error) {
        slot.unbind();
        if (overrun != null) {
            // The timer records this too. It must be in place before the slot is free, whichever goes on first.
            call.recordFailure(range, slice, overrun, List.of());
            call.backlog().slices().finished(slice);
        }
        if (error != null && (overrun != null || error instanceof Error) && !Interruptions.isFromInterrupt(error)) {
            call.addLateFailure(range, slice, error);
        }
    }

    private void expire(Duration timeout) {
        FanOutTimeoutException failure = new FanOutTimeoutException("The slice of "
                + call.job().name() + " at index " + range.index(slice) + " ran past its sliceTimeout of "
                + Durations.format(timeout));
        synchronized (this) {
            if (!settle()) {
                return;
            }
            overrun = race == null || race.leave(this, Hedges.Ending.ERROR_OR_TIMEOUT) ? failure : null;
        }
        if (overrun != null) {
            call.recordFailure(range, slice, failure, List.of());
            if (permit != null) {
                permit.timedOut();
            }
            if (race != null) {
                race.stopLosers();
            }
        }
        call.abandon(slot);
    }

    @Override
    public void lose() {
        if (settle()) {
            call.abandon(slot);
        }
    }
}
