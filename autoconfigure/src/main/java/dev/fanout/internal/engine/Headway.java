package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Measures how fast a call's slices are being claimed, for a {@link Solo} or a {@link Ramp} that is holding threads
 * back. The threads that the call has may all be stuck, so the timer does it, one tick at a time.
 */
final class Headway {

    private final LongSupplier claimed;
    private final ScheduledExecutorService timer;
    private final Runnable afterTick;
    private final AtomicBoolean measuring = new AtomicBoolean();

    /** Touched by one tick at a time. */
    private long claimedAtLastTick;

    Headway(LongSupplier claimed, ScheduledExecutorService timer, Runnable afterTick) {
        this.claimed = claimed;
        this.timer = timer;
        this.afterTick = afterTick;
    }

    /** Tells {@code judge} after {@code tick} how many slices were claimed since the last one, unless one is due. */
    void measure(Duration tick, LongConsumer judge) {
        if (measuring.get() || measuring.getAndSet(true)) {
            return;
        }
        Future<?> unused = timer.schedule(
                () -> {
                    long before = claimedAtLastTick;
                    claimedAtLastTick = claimed.getAsLong();
                    judge.accept(claimedAtLastTick - before);
                    measuring.set(false);
                    afterTick.run();
                },
                tick.toNanos(),
                TimeUnit.NANOSECONDS);
    }
}
