package dev.fanout.internal.redis;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;

/**
 * This instance's permits: those in use, and spares that Redis has just granted. Unless it is reused, a permit goes back
 * to Redis in the request that asks for its replacement.
 */
final class Permits {

    /** How long a spare stays while a call waits, which may be for a thread or for the rate. */
    static final long MAX_SPARE_AGE = Duration.ofMillis(100).toNanos();

    /** Covers the moment between one of a call's slices ending and the next asking for a permit. */
    static final long MAX_IDLE_SPARE_AGE = Duration.ofMillis(10).toNanos();

    private static final int MAX_BATCH = 256;

    /** From when each spare may be used, oldest first. */
    private final Deque<Long> spares = new ArrayDeque<>();

    private int inUse;
    private int released;
    private int heldInRedis;

    /** How many of those last asked for Redis has not granted. */
    private int wanted;

    /** How many more to ask for. The demand is unknown, so this grows for as long as all are granted and used. */
    private int batch = 1;

    /**
     * The most permits in use at once since the instance was last idle, and the same for the busy period before. The
     * latter is the first guess of how many to ask for.
     */
    private int peak;

    private int lastPeak;

    int inUse() {
        return inUse;
    }

    int held() {
        return inUse + spares.size();
    }

    boolean hasSpare(long now) {
        return !spares.isEmpty() && now - spares.getLast() >= 0;
    }

    /** Takes the newest, so that spares beyond the demand grow old. */
    void take() {
        spares.removeLast();
        if (inUse++ == 0) {
            peak = 0;
        }
        peak = Math.max(peak, inUse);
    }

    void release() {
        lastPeak = --inUse == 0 ? peak : lastPeak;
        released++;
    }

    /** Makes spares of the permits released since the last request, which Redis still counts as held. */
    void reuse(long now) {
        for (; released > 0; released--) {
            spares.add(now);
        }
    }

    /** Drops the spares that are {@code maxAge} old, and returns the time until the next is due or dropped, or 0. */
    long dropSpares(long now, long maxAge) {
        while (!spares.isEmpty() && now - spares.getFirst() >= maxAge) {
            spares.removeFirst();
            batch = 1;
        }
        return spares.isEmpty() ? 0 : spares.getFirst() - now + (hasSpare(now) ? maxAge : 0);
    }

    boolean needsSync(boolean wantsMore) {
        return held() != heldInRedis || (wantsMore && wanted == 0);
    }

    /** Returns this part of a request, which asks for no more than {@code most} in all. */
    Map<String, Integer> claim(boolean wantsMore, int most) {
        heldInRedis = held();
        int more = released;
        released = 0;
        if (wantsMore) {
            more += Math.max(batch, Math.min(lastPeak - heldInRedis, MAX_BATCH));
            batch = Math.min(8 * batch, MAX_BATCH);
            lastPeak = 0;
        }
        wanted = Math.max(0, Math.min(more, most - heldInRedis));
        return Map.of("held", heldInRedis, "wanted", wanted);
    }

    /** Returns whether Redis granted less than was asked for. */
    boolean receive(int granted, long dueAt) {
        for (int i = 0; i < granted; i++) {
            spares.add(dueAt);
        }
        heldInRedis += granted;
        wanted -= granted;
        batch = wanted > 0 ? 1 : batch;
        return wanted > 0;
    }
}
