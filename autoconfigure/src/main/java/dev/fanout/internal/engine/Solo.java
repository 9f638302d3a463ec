package dev.fanout.internal.engine;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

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

    private final @Nullable Headway headway;
    private final Runnable onEnd;
    private final Spin spin = new Spin();
    private volatile boolean on;

    /** Only a hint, so lanes may race on it. */
    private int streak;

    /** {@code headway} is null where the caller watches. */
    Solo(@Nullable Headway headway, Runnable onEnd) {
        this.headway = headway;
        this.onEnd = onEnd;
    }

    void begin() {
        on = true;
    }

    void end() {
        if (on) {
            on = false;
            streak = 0;
            onEnd.run();
        }
    }

    /** Returns how many of the {@code wanted} further threads the call may have. */
    int allow(int wanted, int threads) {
        if (!on) {
            return wanted;
        }
        if (threads > 0 && headway != null) {
            headway.measure(TICK, this::judge);
        }
        return 1 - threads;
    }

    private void judge(long claims) {
        if (claims < STREAK) {
            on = false;
        }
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
    boolean linger(Source source) {
        return on && spin.aloneUntil(() -> source.available() > 0 || source.isExhausted());
    }
}
