package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.limit.Permit;
import dev.fanout.internal.limit.Turn;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One place under a call's limit. It runs slice after slice on a lane's thread; if a slice's result is still pending,
 * the slot stays with that slice and lets the thread go.
 *
 * <p>It owns the interrupt handshake: an interrupt is sent under the slot's lock, only while a thread is bound, and is
 * cleared when the thread unbinds, so none outlives its slice.
 */
final class Slot {

    private static final VarHandle SUCCEEDED_ITEMS = succeededItemsHandle();

    private final Call call;
    private final Job job;
    private final Job.Body body;
    private final @Nullable SuccessCount successes;

    // The current slice. Written by the lane's thread, and handed on with the pending stage.
    private @Nullable Page page;
    private long slice;
    private @Nullable Permit permit;
    private @Nullable SliceTimer timer;

    @SuppressWarnings("unused") // Written and read through its handle, so that a slice pays for no fence.
    private long succeededItems;

    @GuardedBy("this")
    private @Nullable Thread thread;

    @GuardedBy("this")
    private boolean threadInterrupted;

    private volatile @Nullable CompletionStage<?> pending;

    /** Whether the call has asked this slot's slice to give up. */
    private volatile boolean recalled;

    // Guarded by the call's lock.
    private @Nullable Slot previous;
    private @Nullable Slot next;

    Slot(Call call) {
        this.call = call;
        this.job = call.job;
        this.body = job.bodies().get();
        this.successes = call.audience().newSuccessCount();
    }

    /** Runs slices while there are any to run, and returns whether the last is still pending. */
    boolean runUntilPending(BooleanSupplier shouldYield) {
        bind();
        try {
            boolean timed = call.paced && call.placement.onExecutor() && !job.isAsync();
            while (claim() || (timed && linger() && claim())) {
                long start = timed ? System.nanoTime() : 0;
                if (!run()) {
                    return true;
                }
                if (timed) {
                    call.solo.sliceTook(System.nanoTime() - start);
                }
                if (shouldYield.getAsBoolean()) {
                    break;
                }
            }
            return false;
        } finally {
            unbind();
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
        Turn turn = call.turn();
        if (turn != null && !holdPermit(turn)) {
            return false;
        }
        slice = call.source.claim();
        return slice != Source.NONE;
    }

    private boolean linger() {
        releasePermit();
        return call.solo.linger();
    }

    private boolean holdPermit(Turn turn) {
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
        if (call.audience().isListening()) {
            call.audience().sliceStarted(current.index(slice));
        }
        Object result = null;
        Throwable error = null;
        try {
            Duration timeout = job.spec().sliceTimeout();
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
            call.free(this);
            call.announce(slice);
        }
    }

    private void settle(Page current, @Nullable Object result, @Nullable Throwable error) {
        FanOutTimeoutException overrun = timer == null ? null : stopTimer(timer);
        if (overrun != null) {
            call.fail(current, slice, Outcome.State.FAILED, overrun, this);
            if (error != null && !Verdict.isInterruption(error)) {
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
        SUCCEEDED_ITEMS.setOpaque(this, succeededItems() + current.size(slice));
        if (successes != null) {
            successes.increment();
        }
        if (job.goal() == Job.Goal.FIRST_SUCCESS) {
            call.satisfy(result, this);
        }
        if (call.audience().isListening()) {
            call.audience().sliceFinished(current.index(slice), Outcome.State.SUCCEEDED, null);
        }
    }

    private void fail(Page current, Throwable error) {
        boolean gaveUp = recalled && Verdict.isInterruption(error);
        if (!gaveUp && isOnCaller() && job.goesOnAfter(error) && Verdict.tookInterrupt(error)) {
            // The slice took an interrupt that was meant for the caller, whose thread this is.
            Thread.currentThread().interrupt();
        }
        call.fail(current, slice, gaveUp ? Outcome.State.CANCELLED : Outcome.State.FAILED, error, this);
    }

    private synchronized boolean isOnCaller() {
        return call.placement == Placement.CALLER && thread == Thread.currentThread();
    }

    private void releasePermit() {
        Permit held = permit;
        if (held != null) {
            permit = null;
            held.release();
        }
    }

    // The interrupt handshake

    private synchronized void bind() {
        thread = Thread.currentThread();
    }

    private synchronized void unbind() {
        clearOwnInterrupt();
        thread = null;
    }

    private synchronized @Nullable FanOutTimeoutException stopTimer(SliceTimer running) {
        FanOutTimeoutException overrun = running.stop();
        clearOwnInterrupt();
        return overrun;
    }

    @GuardedBy("this")
    private void clearOwnInterrupt() {
        if (threadInterrupted && thread == Thread.currentThread()) {
            threadInterrupted = false;
            Thread.interrupted();
        }
    }

    @GuardedBy("this")
    private void interruptThread() {
        if (thread != null) {
            threadInterrupted = true;
            thread.interrupt();
        }
    }

    /** Tells the slice to give up, because its call has stopped. */
    void interrupt() {
        recalled = true;
        synchronized (this) {
            interruptThread();
        }
        cancelSubscription();
    }

    /** Tells the slice that {@code expired} was timing to give up, unless it has already ended. */
    void interrupt(SliceTimer expired) {
        boolean isPending;
        synchronized (this) {
            if (expired.isStopped()) {
                return;
            }
            interruptThread();
            // Read now: once the lock is released, what is pending may be the slot's next slice.
            isPending = pending != null;
        }
        if (isPending) {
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

    synchronized boolean isParked() {
        return thread != null
                && thread.getState() != Thread.State.RUNNABLE
                && thread.getState() != Thread.State.BLOCKED;
    }

    @Nullable
    Permit permit() {
        return permit;
    }

    long succeededItems() {
        return (long) SUCCEEDED_ITEMS.getOpaque(this);
    }

    private static VarHandle succeededItemsHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Slot.class, "succeededItems", long.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("Slot.succeededItems", impossible);
        }
    }

    /** A call's open slots, linked through their own fields so that opening one allocates nothing more. */
    static final class Chain {

        private @Nullable Slot first;

        Slot add(Slot slot) {
            slot.next = first;
            if (first != null) {
                first.previous = slot;
            }
            first = slot;
            return slot;
        }

        void remove(Slot slot) {
            if (slot.previous == null) {
                first = slot.next;
            } else {
                slot.previous.next = slot.next;
            }
            if (slot.next != null) {
                slot.next.previous = slot.previous;
            }
            slot.previous = null;
            slot.next = null;
        }

        long succeededItems() {
            long items = 0;
            for (Slot slot = first; slot != null; slot = slot.next) {
                items += slot.succeededItems();
            }
            return items;
        }

        List<Slot> toList() {
            List<Slot> slots = new ArrayList<>();
            for (Slot slot = first; slot != null; slot = slot.next) {
                slots.add(slot);
            }
            return slots;
        }
    }
}
