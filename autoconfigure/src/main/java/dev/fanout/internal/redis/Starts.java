package dev.fanout.internal.redis;

import dev.fanout.internal.limit.Rate;
import dev.fanout.internal.redis.SyncScript.Reply;
import org.jspecify.annotations.Nullable;

/**
 * This instance's starts under the rate. Redis books them in the order that instances ask, and says when the first is
 * due. They are spaced here, by the cluster's rate or this instance's own, whichever is slower.
 */
final class Starts {

    private final long ownInterval;
    private long interval;
    private int booked;
    private long dueAt = System.nanoTime();

    /** Starts that are not used by then are dropped, so that old ones cannot add up to a burst. */
    private long staleAt;

    /** How many to book at once, as a high rate has several starts to a round trip. */
    private int batch = 1;

    Starts(@Nullable Rate rate) {
        this.ownInterval = rate == null ? 0 : rate.period().toNanos() / rate.starts();
    }

    boolean isReady(long now) {
        return ownInterval == 0 || (isBooked(now) && now - dueAt >= 0);
    }

    private boolean isBooked(long now) {
        if (booked > 0 && now - staleAt >= 0) {
            booked = 0;
            batch = 1;
        }
        return booked > 0;
    }

    void take(long now) {
        booked = Math.max(0, booked - 1);
        dueAt = now + Math.max(dueAt - now, -SyncScript.SLACK) + interval;
    }

    int wanted(long now) {
        return ownInterval == 0 || isBooked(now) || dueAt - now > SyncScript.LEAD ? 0 : batch;
    }

    /** Returns the time until {@link #isReady} or {@link #wanted} changes. */
    long changesIn(long now) {
        return dueAt - now - (isBooked(now) ? 0 : SyncScript.LEAD);
    }

    void receive(Reply reply, long now) {
        long newInterval = ownInterval == 0 ? 0 : Math.max(ownInterval, reply.startInterval());
        if (newInterval < interval) {
            dueAt -= interval - newInterval;
        }
        interval = newInterval;
        if (reply.starts() > 0) {
            booked = reply.starts();
            batch = 2 * booked;
            dueAt = now + Math.max(dueAt - now, reply.startsIn());
            staleAt = dueAt + Math.max(Permits.MAX_SPARE_AGE, booked * interval);
        }
    }
}
