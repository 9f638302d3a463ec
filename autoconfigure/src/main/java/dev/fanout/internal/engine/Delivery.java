package dev.fanout.internal.engine;

import dev.fanout.Outcome;
import dev.fanout.internal.slice.Several;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Hands a streaming call's result elements to their consumer in input order, and keeps the call within a window of
 * undelivered slices. One thread at a time polls it.
 */
public final class Delivery {

    /** What the consumer can do next. */
    public enum Status {
        /** {@link #take()} an element. */
        READY,
        /** Wait for the next change. */
        NOT_YET,
        /** The call is over: {@link #conclude()} it. */
        END
    }

    private static final int WINDOW_PER_SLOT = 4;

    private final Call call;
    private final Feeder feeder;
    private final long window;
    private final AtomicBoolean concluded = new AtomicBoolean();
    private volatile boolean cancelled;

    /** The first slice of which nothing has been delivered. */
    private long next;

    /** The slice before that one, while it has elements left from {@link #position} on. */
    private @Nullable Several current;

    private int position;

    Delivery(Call call) {
        this.call = call;
        this.feeder = new Feeder(call);
        this.window = call.placement == Placement.CALLER ? 1 : (long) WINDOW_PER_SLOT * call.crew.limit;
    }

    /** Feeds the call, and passes over the slices that have nothing to deliver. */
    public Status poll() {
        while (current == null) {
            boolean fed = feeder.feed(next + window);
            boolean over = call.isOver();
            Page page = call.ledger.page(next);
            Object cell = page == null ? null : page.cell(next);
            if (cell == null || stopsAt(cell)) {
                if (over || !fed || Thread.currentThread().isInterrupted()) {
                    return over ? Status.END : Status.NOT_YET;
                }
            } else if (cell instanceof Page.Unsuccessful || (cell instanceof Several several && several.size() == 0)) {
                call.ledger.retire(next++);
            } else {
                break;
            }
        }
        return Status.READY;
    }

    private boolean stopsAt(Object cell) {
        return cell instanceof Page.Unsuccessful slice
                && !(slice.state() == Outcome.State.FAILED
                        && slice.error() != null
                        && call.job.goesOnAfter(slice.error()));
    }

    /** Returns the element that {@link #poll()} has just found. */
    public @Nullable Object take() {
        Object kept = current != null ? current : takeSlice();
        if (!(kept instanceof Several several)) {
            return kept;
        }
        Object element = several.get(position);
        position = position + 1 < several.size() ? position + 1 : 0;
        current = position == 0 ? null : several;
        return element;
    }

    private @Nullable Object takeSlice() {
        Page page = Objects.requireNonNull(call.ledger.page(next));
        Object cell = Objects.requireNonNull(page.cell(next));
        page.forgetValue(next);
        call.ledger.retire(next++);
        if (call.placement != Placement.CALLER) {
            // Keeps the slots full while the consumer works on what it is about to get.
            feeder.feed(next + window);
        }
        return Page.valueOf(cell);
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

    /** Starts nothing more. Failures that the consumer will now never see are logged. Any thread may call it. */
    public void cancel() {
        if (!concluded.get()) {
            call.verdict.halt(Halt.CANCELLED);
            cancelled = true;
            call.cancel();
            changed();
        }
    }

    /** Nobody is left to conclude a cancelled call, so its last change does. */
    void changed() {
        if (cancelled && call.isOver()) {
            try {
                conclude();
            } catch (Throwable cancellation) {
                // The consumer asked for this, and is gone.
            }
        }
    }
}
