package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.InputReader;
import dev.fanout.internal.call.Placement;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.outcome.SliceRange;
import dev.fanout.internal.outcome.StopReason;
import dev.fanout.internal.slice.SliceElements;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A call whose result elements go to their reader in input order, while it runs within a window of undelivered slices.
 * One thread at a time polls it, and any may cancel it.
 */
public final class StreamingCall {

    /** What the reader can do next. */
    public enum Status {
        /** {@link #take()} an element. */
        READY,
        /** Wait for the next change. */
        NOT_YET,
        /** The call has ended: {@link #conclude()} it. */
        END
    }

    private static final int WINDOW_PER_SLOT = 4;

    private final Call call;
    private final EngineThreads threads;
    private final InputReader input;
    private final boolean runsAhead;
    private final long window;
    private final AtomicBoolean concluded = new AtomicBoolean();
    private volatile boolean cancelled;

    /** The first slice that has not been opened for delivery. */
    private long next;

    /** What is left to deliver of the slice that was opened last. */
    private Iterator<? extends @Nullable Object> elements = Collections.emptyIterator();

    /** Whether that slice failed, and so ends the results. */
    private boolean failed;

    StreamingCall(Call call, EngineThreads threads) {
        this.threads = threads;
        this.call = call;
        this.input = new InputReader(call);
        this.runsAhead = call.placement().threads() != Placement.Threads.CALLER;
        this.window = runsAhead ? (long) WINDOW_PER_SLOT * call.status().limit() : 1;
    }

    /** Feeds the call, and passes over the slices that have nothing to deliver. */
    public Status poll() {
        while (!elements.hasNext()) {
            boolean fed = input.read(next + window);
            boolean ended = call.hasEnded();
            if (!openNext() && (ended || !fed || Thread.currentThread().isInterrupted())) {
                return ended ? Status.END : Status.NOT_YET;
            }
        }
        return Status.READY;
    }

    /** Returns false if the next slice has no outcome yet, or no more can follow. */
    private boolean openNext() {
        SliceRange range = failed ? null : call.results().rangeOf(next);
        Object cell = range == null ? null : range.cell(next);
        if (range == null || cell == null) {
            return false;
        }
        if (!(cell instanceof SliceRange.Unsuccessful outcome)) {
            elements = elementsOf(range.takeResult(next));
        } else if (!outcome.tolerated()) {
            failed = true;
            elements = outcome.elements().iterator();
            return true;
        }
        call.results().retire(next++);
        return true;
    }

    private static Iterator<? extends @Nullable Object> elementsOf(@Nullable Object kept) {
        if (kept instanceof SliceElements group) {
            return IntStream.range(0, group.size()).mapToObj(group::get).iterator();
        }
        return Collections.<@Nullable Object>singleton(kept).iterator();
    }

    /** Returns the element that {@link #poll()} has just found. */
    public @Nullable Object take() {
        if (runsAhead) {
            // Keeps the slots full while the reader works on what it is about to get.
            input.read(next + window);
        }
        return elements.next();
    }

    /** Throws the call's failure, if it has one. */
    public void conclude() throws Throwable {
        if (claimConclusion()) {
            call.conclude(false);
        }
    }

    boolean claimConclusion() {
        return concluded.compareAndSet(false, true);
    }

    /** Starts nothing more. Failures that the reader will now never see are logged. */
    public void cancel() {
        if (!concluded.get()) {
            call.stop(StopReason.CANCELLED);
            cancelled = true;
            changed();
        }
    }

    /** Nobody is left to conclude a cancelled call, so its last change does. */
    void changed() {
        if (cancelled && call.hasEnded()) {
            threads.callBack(() -> {
                try {
                    conclude();
                } catch (Throwable cancellation) {
                    // The reader asked for this, and is gone.
                }
            });
        }
    }
}
