package dev.fanout.internal.engine;

import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.SliceReader;
import org.jspecify.annotations.Nullable;

/**
 * Releases a call's slices to its workers. It belongs to the caller, or to the consumer of the results, since a lazy
 * input may be bound to that thread.
 */
final class Feeder {

    /** How many slices of a lazy input may wait for a busy key before pulling pauses. */
    private static final int KEY_LOOK_AHEAD = 1_024;

    private final Call call;
    private @Nullable SliceReader reader;
    private long released;
    private boolean done;

    Feeder(Call call) {
        this.call = call;
    }

    /**
     * Releases what there is room for below slice {@code windowEnd}, pulling at most one slice of a lazy input.
     *
     * @return whether anything changed
     */
    boolean feed(long windowEnd) {
        if (done || released >= windowEnd) {
            return false;
        }
        try {
            if (call.job.input() instanceof LazyInput input) {
                if (!hasRoom()) {
                    return false;
                }
                pull(input, (LazyLedger) call.ledger);
            } else {
                long count = call.job.maxSlices();
                release(Math.min(windowEnd, count));
                done = released == count;
            }
        } catch (Throwable failure) {
            done = true;
            // Slices that were already pulled still run.
            call.verdict.halt(Halt.inputFailed(failure));
        }
        if (done) {
            call.source.seal();
            call.endIfDone();
        }
        call.offer();
        return true;
    }

    private boolean hasRoom() {
        long heldBack = call.source.heldBack();
        long inHand = released - call.finishedSlices() - heldBack;
        long ahead = call.placement.onExecutor() ? 1 : 0;
        return inHand < call.crew.limit + ahead && heldBack < KEY_LOOK_AHEAD && !call.source.isExhausted();
    }

    private void pull(LazyInput input, LazyLedger ledger) {
        reader = reader != null ? reader : new SliceReader(input);
        done = !reader.read(call.source::isExhausted, slice -> {
            ledger.add(slice);
            release(released + 1);
        });
        if (done) {
            ledger.complete();
        }
    }

    private void release(long end) {
        call.source.release(end);
        released = end;
    }
}
