package dev.fanout.internal.call;

import dev.fanout.internal.executor.Spin;
import java.util.concurrent.atomic.AtomicLongArray;

/** Hands slices out in input order. A claim is one compare-and-set on a counter, and closing moves it out of reach. */
final class OrderedQueue implements SliceQueue {

    private static final long CLOSED = Long.MAX_VALUE / 2;

    /** The counter sits mid-array, on a cache line of its own, as every worker writes it for every slice. */
    private static final int NEXT = 8;

    /** With fewer slices left, a worker that backs off could delay the end of the call. */
    private static final int BACK_OFF_ABOVE = 1_000;

    private static final int CLAIMS_PER_CHECK = 64;

    private final AtomicLongArray counter = new AtomicLongArray(2 * NEXT);
    private volatile long end;
    private volatile boolean sealed;
    private volatile long claimedAtClose;

    @Override
    public void release(long end) {
        this.end = end;
    }

    @Override
    public void seal() {
        sealed = true;
    }

    @Override
    public long claim() {
        long slice = counter.get(NEXT);
        if (slice % CLAIMS_PER_CHECK == 0 && end - slice > BACK_OFF_ABOVE) {
            // Slices that are quicker than passing the counter between processors run faster on one.
            long before = slice;
            Spin.pauseIf(() -> counter.get(NEXT) != before);
            slice = counter.get(NEXT);
        }
        while (slice < end) {
            long seen = counter.compareAndExchange(NEXT, slice, slice + 1);
            if (seen == slice) {
                return slice;
            }
            slice = seen;
        }
        return NONE;
    }

    @Override
    public void finished(long slice) {}

    @Override
    public long available() {
        return Math.max(0, end - counter.get(NEXT));
    }

    @Override
    public long heldBack() {
        return 0;
    }

    @Override
    public void closeFrom(long slice) {
        long next = counter.getAndSet(NEXT, CLOSED);
        if (next < CLOSED) {
            claimedAtClose = next;
        }
    }

    @Override
    public boolean isExhausted() {
        return sealed ? counter.get(NEXT) >= end : counter.get(NEXT) >= CLOSED;
    }

    @Override
    public boolean wasClaimed(long slice) {
        return slice < claimedAtClose;
    }
}
