package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps a blocking call to one thread while that thread gets through its slices sooner than a second could be woken.
 *
 * <p>A solo is a bet, and someone always watches it. A caller that spins for its result bets for as long as it spins. A
 * lazy call bets after a streak of quick slices; its caller may then be blocked in the input or busy with a result, so
 * the timer ends the solo if slices stop being claimed.
 */
final class Solo {

    private static final long QUICK_NANOS = 5_000;
    private static final int STREAK = 32;
    private static final Duration TICK = Duration.ofMillis(1);

    private final Call call;
    private final boolean paced;
    private final AtomicBoolean watching = new AtomicBoolean();
    private final AtomicBoolean lingering = new AtomicBoolean();
    private final Spin spin = new Spin();
    private volatile boolean on;

    /** Only a hint, so lanes may race on it. */
    private int streak;

    Solo(Call call, boolean paced) {
        this.call = call;
        this.paced = paced;
    }

    void begin() {
        on = true;
    }

    void end() {
        if (on) {
            on = false;
            streak = 0;
            call.offer();
        }
    }

    /** Returns how many of the {@code wanted} further threads the call may have. */
    int allow(int wanted, int threads) {
        if (!on || wanted <= 0) {
            return wanted;
        }
        if (threads > 0 && paced && !watching.get() && watching.compareAndSet(false, true)) {
            watch();
        }
        return 1 - threads;
    }

    private void watch() {
        long claimed = call.source.claimed();
        Future<?> unused = call.schedule(
                () -> {
                    watching.set(false);
                    if (call.source.claimed() - claimed < STREAK) {
                        on = false;
                    }
                    call.offer();
                },
                TICK);
    }

    /** Notes how long a slice of a lazy call took. */
    void sliceTook(long nanos) {
        if (nanos > QUICK_NANOS) {
            end();
            streak = 0;
        } else if (!on && ++streak >= STREAK) {
            begin();
        }
    }

    /** Waits a moment for the caller to release a slice, which is cheaper than leaving and being called back. */
    boolean linger() {
        if (!paced || !on || !spin.isPromising() || !lingering.compareAndSet(false, true)) {
            return false;
        }
        spin.until(() -> call.source.available() > 0 || call.source.isExhausted());
        lingering.set(false);
        return call.source.available() > 0;
    }
}
