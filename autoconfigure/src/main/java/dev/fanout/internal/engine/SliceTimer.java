package dev.fanout.internal.engine;

import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.job.Durations;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one slice's {@code sliceTimeout}. Expiry and the slice's own end race for one atomic state; after an expiry
 * both record the failure, so it is in place whichever of them goes on first.
 */
final class SliceTimer {

    private static final Object IN_TIME = new Object();

    /** Null while running, then {@link #IN_TIME} or the failure. */
    private final AtomicReference<@Nullable Object> state = new AtomicReference<>();

    private volatile boolean stopped;
    private @Nullable Future<?> alarm;

    static SliceTimer start(Call call, Slot slot, Page page, long slice, Duration timeout) {
        SliceTimer timer = new SliceTimer();
        timer.alarm = call.schedule(
                () -> {
                    FanOutTimeoutException overrun =
                            new FanOutTimeoutException("The slice of " + call.job.name() + " at index "
                                    + page.index(slice) + " ran past its sliceTimeout of " + Durations.format(timeout));
                    if (timer.state.compareAndSet(null, overrun)) {
                        call.fail(page, slice, Outcome.State.FAILED, overrun, slot);
                        if (call.mayInterrupt()) {
                            slot.interrupt(timer);
                        }
                    }
                },
                timeout);
        return timer;
    }

    /** Returns the failure if the slice overran. */
    @Nullable
    FanOutTimeoutException stop() {
        stopped = true;
        state.compareAndSet(null, IN_TIME);
        Objects.requireNonNull(alarm).cancel(false);
        return overrun();
    }

    @Nullable
    FanOutTimeoutException overrun() {
        return state.get() instanceof FanOutTimeoutException overrun ? overrun : null;
    }

    boolean isStopped() {
        return stopped;
    }
}
