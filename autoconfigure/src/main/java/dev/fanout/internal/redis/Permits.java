package dev.fanout.internal.redis;

import java.time.Duration;
import java.util.Map;

/**
 * This instance's permits. Each reply from Redis sets a quota, within which slices start with no round trip. Each request
 * asks for as many as were in use since the last, and for more if a slice is waiting.
 */
final class Permits {

    /** How long a grant lasts. After that, another instance may be waiting for it. */
    static final long VALID_NANOS = Duration.ofMillis(100).toNanos();

    private int inUse;
    private int peak;
    private int wanted;
    private int quota;
    private int heldInRedis;
    private boolean denied;
    private long expiresAt = System.nanoTime();
    private long releasedAt = expiresAt - VALID_NANOS;
    private long reuseUntil = expiresAt;

    /** How many more to ask for. The demand is unknown, so this grows for as long as all are granted and used. */
    private int batch = 1;

    /** The most in use since the instance was last idle, which is its guess of the demand when it is next busy. */
    private int most;

    private int guess = 1;

    int inUse() {
        return inUse;
    }

    int spare(long now) {
        return now - expiresAt < 0 ? Math.max(0, quota - inUse) : 0;
    }

    void take() {
        peak = Math.max(peak, ++inUse);
        most = Math.max(most, inUse);
    }

    /** A permit passes straight to the next slice only while slices keep ending and Redis keeps answering. */
    void release(boolean othersWait, long now) {
        releasedAt = now;
        if (--inUse == 0 && !othersWait) {
            guess = most;
            most = 0;
            peak = 0;
            releasedAt = now - VALID_NANOS;
            reuseUntil = now;
        }
        quota = now - reuseUntil < 0 ? quota : Math.min(quota, inUse);
    }

    /** Whether Redis granted less than the last request asked for. */
    boolean wasDenied() {
        return denied;
    }

    boolean needsSync(boolean wantsOne, long now) {
        return inUse + spare(now) != heldInRedis || (wantsOne && spare(now) == 0 && !denied);
    }

    /** Returns this part of a request, which asks for no more than {@code ceiling} in all. */
    Map<String, Integer> claim(boolean wantsOne, int ceiling, long now) {
        boolean usedUp = wantsOne && spare(now) == 0 && !denied && now - expiresAt < 0;
        batch = Math.min(usedUp ? 8 * batch : guess, 256);
        guess = wantsOne ? 1 : guess;
        wanted = Math.min(ceiling, Math.max(peak, wantsOne ? inUse + batch : 0));
        quota = Math.min(quota, wanted);
        peak = inUse;
        heldInRedis = inUse + spare(now);
        return Map.of("inUse", inUse, "held", heldInRedis, "wanted", wanted);
    }

    void receive(int granted, long now) {
        quota = granted;
        denied = granted < wanted;
        heldInRedis = Math.max(heldInRedis, granted);
        expiresAt = now + VALID_NANOS;
        reuseUntil = releasedAt + VALID_NANOS / 2;
    }
}
