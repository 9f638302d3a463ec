package dev.fanout.internal.call;

import dev.fanout.internal.outcome.LazyResults;
import dev.fanout.internal.outcome.StopReason;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.SliceReader;
import org.jspecify.annotations.Nullable;

/**
 * Releases a call's slices to its workers. It belongs to the caller, or to the reader of the results, since a lazy
 * input may be bound to that thread.
 */
public final class InputReader {

    /** How many slices of a lazy input may wait for a busy key before reading pauses. */
    private static final int KEY_LOOK_AHEAD = 1_024;

    private final Call call;
    private final SliceQueue queue;
    private final @Nullable SliceReader lazy;
    private long released;
    private boolean done;

    public InputReader(Call call) {
        this.call = call;
        this.queue = call.backlog().slices();
        this.lazy = call.job().input() instanceof LazyInput input ? new SliceReader(input) : null;
    }

    /**
     * Releases what there is room for below slice {@code windowEnd}, reading at most one slice of a lazy input.
     *
     * @return whether anything changed
     */
    public boolean read(long windowEnd) {
        if (done || released >= windowEnd || (lazy != null && !hasRoom())) {
            return false;
        }
        try {
            if (lazy != null) {
                readLazily(lazy, (LazyResults) call.results());
            } else {
                release(Math.min(windowEnd, call.job().maxSlices()));
                done = released == call.job().maxSlices();
            }
        } catch (Throwable failure) {
            done = true;
            call.stop(StopReason.inputFailed(failure));
        }
        if (done) {
            queue.seal();
        }
        call.offer();
        if (done) {
            call.endIfDone();
        }
        return true;
    }

    private boolean hasRoom() {
        long heldBack = queue.heldBack();
        long inHand = released - call.decidedSlices() - heldBack;
        long ahead = call.placement().onExecutor() ? 1 : 0;
        return inHand < call.status().limit() + ahead && heldBack < KEY_LOOK_AHEAD && !call.isClosed();
    }

    private void readLazily(SliceReader reader, LazyResults results) {
        done = !reader.read(call::isClosed, slice -> {
            results.add(slice);
            release(released + 1);
        });
        if (done) {
            call.status().setTotalItems(results.itemCount());
        }
    }

    private void release(long end) {
        queue.release(end);
        released = end;
    }
}
