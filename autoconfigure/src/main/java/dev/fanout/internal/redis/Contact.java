package dev.fanout.internal.redis;

import dev.fanout.SharedLimits;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether this instance's view of a limit is current, and if not, for how long Redis has been out of reach. The view
 * comes from exchanges of {@link SharedSettings}, one at a time. Redisson retries for seconds before it reports a
 * failure, so silence counts as well.
 */
final class Contact {

    private static final Logger logger = LoggerFactory.getLogger(SharedLimits.class);
    private static final long MAX_SILENCE = TimeUnit.SECONDS.toNanos(1);

    private final ClusterLimit limit;

    private boolean exchanging;
    private long sentAt;

    /** Counts the reasons to doubt the view. An exchange settles those that came before it began. */
    private long doubts = 1;

    private long doubtsAtSend;
    private long doubtsSettled;

    private @Nullable Throwable failure;
    private long failingSince;
    private boolean failedLately;

    Contact(ClusterLimit limit) {
        this.limit = limit;
    }

    boolean isCurrent(long now) {
        return doubts == doubtsSettled && !(exchanging && now - sentAt > MAX_SILENCE);
    }

    void doubt() {
        doubts++;
    }

    /** After a failure the next exchange waits for the heartbeat, so that a refusing server is not hammered. */
    boolean beginExchange(long now, boolean heartbeat) {
        if (exchanging || !(heartbeat || (doubts != doubtsSettled && !failedLately))) {
            return false;
        }
        exchanging = true;
        sentAt = now;
        doubtsAtSend = doubts;
        return true;
    }

    /** An outage ends only when nothing has failed between two exchanges, as Redis may refuse just some commands. */
    void exchanged() {
        exchanging = false;
        doubtsSettled = doubtsAtSend;
        if (failure != null && !failedLately) {
            failure = null;
            logger.info("Shared limit '{}' has reached Redis again", limit.name());
        }
        failedLately = false;
    }

    void exchangeFailed() {
        exchanging = false;
    }

    void failed(Throwable cause) {
        if (failure == null) {
            failingSince = exchanging ? sentAt : System.nanoTime();
            logger.warn("Shared limit '{}' starts nothing until Redis answers: {}", limit.name(), cause.toString());
        }
        failure = cause;
        failedLately = true;
        doubt();
    }

    /** Returns the cause, if Redis has been out of reach for the cluster timeout. */
    @Nullable
    Throwable outage(long now) {
        long timeout = limit.timeout().toNanos();
        if (failure != null && failedLately && now - failingSince >= timeout) {
            return failure;
        }
        return exchanging && now - sentAt >= timeout ? new TimeoutException("Redis has not answered") : null;
    }
}
