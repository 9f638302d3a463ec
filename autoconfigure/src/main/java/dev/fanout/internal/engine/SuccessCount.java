package dev.fanout.internal.engine;

import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Passes one slot's successes on to the call's {@link SliceCounter}. A shared counter would double the cost of a
 * trivial slice, so a long run of very quick slices is passed on in batches. Any other slice is passed on as it ends.
 */
final class SuccessCount {

    private static final int BATCH = 64;
    private static final long NEVER_BATCHED = 16 * BATCH;
    private static final long QUICK_BATCH_NANOS = 250_000;

    private final LongConsumer counter;
    private final LongSupplier clock;
    private long seen;
    private long passedOn;
    private long batchStart;
    private boolean batching;

    SuccessCount(LongConsumer counter, LongSupplier clock) {
        this.counter = counter;
        this.clock = clock;
    }

    void increment() {
        if (++seen % BATCH == 0) {
            flush();
            long now = clock.getAsLong();
            batching = seen >= NEVER_BATCHED && now - batchStart < QUICK_BATCH_NANOS;
            batchStart = now;
        } else if (!batching) {
            flush();
        }
    }

    /** Passes on what is held back, and ends the run. */
    void flush() {
        counter.accept(seen - passedOn);
        passedOn = seen;
        batching = false;
    }
}
