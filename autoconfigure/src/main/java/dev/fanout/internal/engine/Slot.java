package dev.fanout.internal.engine;

import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.limit.Permit;
import dev.fanout.internal.limit.PermitSource;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One place under a call's limit. It runs slice after slice on a lane's thread; if a slice's result is still pending,
 * the slot stays with that slice and lets the thread go.
 */
final class Slot {

    private final Call call;
    private final Job job;
    private final Job.Body body;
    private final @Nullable SuccessCount successes;
    private final BoundThread thread = new BoundThread();

    /** Has one writer at a time, so a slice pays for no fence. */
    private final AtomicLong succeededItems = new AtomicLong();

    // The current slice. Written by the lane's thread, and handed on with the pending stage.
    private @Nullable Page page;
    private long slice;
    private @Nullable Permit permit;
    private @Nullable SliceTimer timer;

    private volatile @Nullable CompletionStage<?> pending;

    /** Whether the call has asked this slot's slice to give up. */
    private volatile boolean recalled;

    // The links of OpenSlots.
    @Nullable
    Slot previous;

    @Nullable
    Slot next;

    Slot(Call call) {
        this.call = call;
        this.job = call.job;
        this.body = job.bodies().get();
        this.successes = call.audience.newSuccessCount();
    }

    /** Runs slices while there are any to run, and returns whether the last is still pending. */
    boolean runUntilPending(BooleanSupplier shouldYield) {
        thread.bind();
        try {
            boolean timed = call.paced && call.placement.onExecutor() && !job.isAsync();
            while (claim() || (timed && linger() && claim())) {
                long start = timed ? call.clock.getAsLong() : 0;
                if (!run()) {
                    return true;
                }
                if (timed) {
                    call.crew.solo.sliceTook(call.clock.getAsLong() - start);
                }
                if (shouldYield.getAsBoolean()) {
                    break;
                }
            }
            return false;
        } finally {
            thread.unbind();
            if (successes != null) {
                successes.flush();
            }
            if (pending == null) {
                releasePermit();
            }
        }
    }

    private boolean claim() {
        if (call.placement.onExecutor()) {
            // An interrupt that one slice left behind must not hit the next.
            Thread.interrupted();
        }
        PermitSource turn = call.turn;
        if (turn != null && !holdPermit(turn)) {
            return false;
        }
        slice = call.source.claim();
        return slice != Source.NONE;
    }

    private boolean linger() {
        releasePermit();
        return call.crew.solo.linger(call.source);
    }

    private boolean holdPermit(PermitSource turn) {
        if (permit != null && permit.isReusable()) {
            return true;
        }
        releasePermit();
        permit = call.source.available() > 0 ? turn.tryAcquire() : null;
        return permit != null;
    }

    /** Returns whether the slice has ended. */
    private boolean run() {
        Page current = Objects.requireNonNull(call.ledger.page(slice));
        if (page != current) {
            page = current;
        }
        if (call.audience.isListening()) {
            call.audience.sliceStarted(current.index(slice));
        }
        Object result = null;
        Throwable error = null;
        try {
            Duration timeout = job.settings().sliceTimeout();
            if (timeout != null) {
                timer = SliceTimer.start(call, this, current, slice, timeout);
            }
            result = body.run(current.argument(slice));
            if (job.isAsync() && result != null) {
                if (!(result instanceof CompletableFuture<?> future && isSuccessful(future))) {
                    pending = (CompletionStage<?>) result;
                    return false;
                }
                result = future.join();
            }
        } catch (Throwable thrown) {
            error = thrown;
        }
        settle(current, result, error);
        call.announce(slice);
        return true;
    }

    /** A subclass may refuse to be asked, as a minimal stage does. */
    private static boolean isSuccessful(CompletableFuture<?> future) {
        return future.getClass() == CompletableFuture.class && future.isDone() && !future.isCompletedExceptionally();
    }

    /** Called once the thread has let go. The slot frees itself when its stage completes, which may be at once. */
    void awaitCompletion() {
        CompletionStage<?> stage = Objects.requireNonNull(pending);
        SliceTimer started = timer;
        try {
            CompletionStage<?> unused = stage.handle((result, error) -> {
                complete(
                        result,
                        error instanceof CompletionException && error.getCause() != null ? error.getCause() : error);
                return null;
            });
        } catch (Throwable refused) {
            complete(null, refused);
        }
        if (recalled || (started != null && started.overrun() != null)) {
            cancelSubscription();
        }
    }

    private void complete(@Nullable Object result, @Nullable Throwable error) {
        try {
            settle(Objects.requireNonNull(page), result, error);
        } finally {
            releasePermit();
            call.crew.free(this);
            call.announce(slice);
        }
    }

    private void settle(Page current, @Nullable Object result, @Nullable Throwable error) {
        FanOutTimeoutException overrun = timer == null ? null : stopTimer(timer);
        if (overrun != null) {
            call.fail(current, slice, Outcome.State.FAILED, overrun, this);
            if (error != null && !Interruptions.explain(error)) {
                call.fail(current, slice, Outcome.State.FAILED, error, this);
            }
        } else if (error != null) {
            fail(current, error);
        } else {
            succeed(current, result);
        }
        call.source.finished(slice);
    }

    private void succeed(Page current, @Nullable Object result) {
        Object kept;
        try {
            kept = job.joiner().keep(result);
        } catch (Throwable unreadable) {
            fail(current, unreadable);
            return;
        }
        if (!current.record(slice, Page.cellOf(kept))) {
            return;
        }
        succeededItems.setOpaque(succeededItems.getPlain() + current.size(slice));
        if (successes != null) {
            successes.increment();
        }
        if (job.goal() == Job.Goal.FIRST_SUCCESS) {
            call.satisfy(result, this);
        }
        if (call.audience.isListening()) {
            call.audience.sliceFinished(current.index(slice), Outcome.State.SUCCEEDED, null);
        }
    }

    private void fail(Page current, Throwable error) {
        boolean gaveUp = recalled && Interruptions.explain(error);
        if (!gaveUp && isOnCaller() && job.goesOnAfter(error) && Interruptions.wasTakenBy(error)) {
            // The slice took an interrupt that was meant for the caller, whose thread this is.
            Thread.currentThread().interrupt();
        }
        call.fail(current, slice, gaveUp ? Outcome.State.CANCELLED : Outcome.State.FAILED, error, this);
    }

    private boolean isOnCaller() {
        return call.placement == Placement.CALLER && thread.isCurrent();
    }

    private @Nullable FanOutTimeoutException stopTimer(SliceTimer running) {
        FanOutTimeoutException overrun = running.stop();
        thread.clearInterrupt();
        return overrun;
    }

    private void releasePermit() {
        Permit held = permit;
        if (held != null) {
            permit = null;
            held.release();
        }
    }

    /** Tells the slice to give up, because its call has stopped. */
    void interrupt() {
        recalled = true;
        thread.interruptUnless(() -> false);
        cancelSubscription();
    }

    /** Tells the slice that {@code expired} was timing to give up, unless it has already ended. */
    void interrupt(SliceTimer expired) {
        thread.interruptUnless(expired::isStopped);
        // In this order: what is pending may be a later slice, but then the timer had been stopped before.
        if (pending != null && !expired.isStopped()) {
            cancelSubscription();
        }
    }

    /** Ends the slice if it is a subscription, and leaves any other alone. */
    void dispose() {
        if (job.completion() == Job.Completion.SUBSCRIPTION) {
            recalled = true;
            cancelSubscription();
        }
    }

    private void cancelSubscription() {
        if (job.completion() == Job.Completion.SUBSCRIPTION && pending instanceof CompletableFuture<?> subscription) {
            subscription.cancel(false);
        }
    }

    boolean isParked() {
        return thread.isParked();
    }

    @Nullable
    Permit permit() {
        return permit;
    }

    long succeededItems() {
        return succeededItems.getOpaque();
    }
}
