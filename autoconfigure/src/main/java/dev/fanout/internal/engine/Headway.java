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

    Headway(LongSupplier claimed, ScheduledExecutorService timer, Runnable afterTick) {
        this.claimed = claimed;
        this.timer = timer;
        this.afterTick = afterTick;
    }

    /** Tells {@code judge} how many slices the next tick saw claimed, unless a tick is under way already. */
    void measure(Duration tick, LongConsumer judge) {
        if (measuring.get() || measuring.getAndSet(true)) {
            return;
        }
        long before = claimed.getAsLong();
        Future<?> unused = timer.schedule(
                () -> {
                    judge.accept(claimed.getAsLong() - before);
                    measuring.set(false);
                    afterTick.run();
                },
                tick.toNanos(),
                TimeUnit.NANOSECONDS);
    }
}
