package dev.fanout.internal.redis;

import dev.fanout.internal.limit.Rate;
import dev.fanout.internal.redis.SyncScript.Reply;
import java.util.Map;

/**
 * This instance's starts under the rates. Redis books them in the order that instances ask, and says when the first is
 * due. They are spaced here, by the cluster's rate or this instance's own, whichever is slower.
 *
 * <p>A slice's weight is known only once it starts. So under a weight rate the cluster has one start booked at a time,
 * which is the <em>turn</em>. It goes back to Redis with the weight, under a number so that the weight counts once.
 */
final class Starts {

    private final boolean byWeight;
    private final long ownInterval;
    private long interval;
    private int booked;
    private long dueAt = System.nanoTime();

    /** Starts that are not used by then are dropped, so that old ones cannot add up to a burst. */
    private long staleAt;

    /** How many to book at once, as a high rate has several starts to a round trip. */
    private int batch = 1;

    private boolean asked;
    private boolean denied;
    private boolean turnInRedis;
    private long taken;
    private long weighed;
    private double weight;

    Starts(ClusterLimit limit) {
        Rate rate = limit.rate();
        this.ownInterval = rate == null ? 0 : Math.max(1, rate.period().toNanos() / rate.starts());
        this.byWeight = limit.weightRate() != null;
    }

    boolean isReady(long now) {
        return !isLimited() || (isBooked(now) && now - dueAt >= 0);
    }

    private boolean isLimited() {
        return ownInterval > 0 || byWeight;
    }

    private boolean isBooked(long now) {
        return booked > 0 && now - staleAt < 0;
    }

    boolean hasTurn(long now) {
        return byWeight && (isBooked(now) || weighed < taken);
    }

    /** Returns the number to give to {@link #weigh}. */
    long take(long now) {
        booked = Math.max(0, booked - 1);
        dueAt = now + Math.max(dueAt - now, -SyncScript.SLACK) + interval;
        return byWeight ? ++taken : 0;
    }

    /** Only the first weight for a number counts. */
    void weigh(long number, double sliceWeight) {
        if (number > weighed) {
            weighed = number;
            weight = Math.min(sliceWeight, Float.MAX_VALUE);
        }
    }

    private boolean wantsMore(long now) {
        return isLimited() && !isBooked(now) && !hasTurn(now) && dueAt - now <= SyncScript.LEAD;
    }

    boolean wasDenied() {
        return denied;
    }

    boolean needsSync(boolean wantsOne, long now) {
        return (turnInRedis && !hasTurn(now)) || (wantsOne && wantsMore(now) && !denied);
    }

    /** Returns the time until {@link #isReady} or {@link #needsSync} changes. */
    long changesIn(long now) {
        return dueAt - now - (isBooked(now) ? 0 : SyncScript.LEAD);
    }

    Map<String, Number> claim(boolean wantsOne, long now) {
        asked = wantsOne && wantsMore(now);
        int wanted = !asked ? 0 : booked > 0 || byWeight ? 1 : batch;
        turnInRedis = hasTurn(now);
        return Map.of("wanted", wanted, "turn", turnInRedis ? 1 : 0, "weighed", weighed, "weight", weight);
    }

    void receive(Reply reply, long now) {
        long newInterval = ownInterval == 0 ? 0 : Math.max(ownInterval, reply.startInterval());
        dueAt -= Math.max(0, interval - newInterval);
        interval = newInterval;
        denied = asked && reply.starts() == 0;
        if (reply.starts() > 0) {
            booked = reply.starts();
            batch = 2 * booked;
            turnInRedis = byWeight;
            dueAt = now + Math.max(dueAt - now, reply.startsIn());
            staleAt = dueAt + Math.max(Permits.VALID_NANOS, byWeight ? 0 : booked * interval);
        }
    }
}
