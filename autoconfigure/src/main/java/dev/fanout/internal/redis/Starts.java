package dev.fanout.internal.redis;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RRateLimiter;

/**
 * This instance's part of the rate limiter. Redisson's own waiting runs on a 100 ms timer, so this asks without waiting
 * at the moment that the next start is due, which whoever got the last one announces.
 */
final class Starts {

    /** A start that is not used by then is dropped, so that old ones cannot add up to a burst. */
    private static final long SHELF_LIFE = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long MIN_RETRY = TimeUnit.MICROSECONDS.toNanos(300);
    private static final long MAX_RETRY = TimeUnit.MILLISECONDS.toNanos(100);

    private final RRateLimiter limiter;
    private final Link link;
    private final Notices notices;
    private final Rivals rivals;

    private Window window;
    private long stock;
    private long staleAt;
    private boolean fetching;
    private long dueAt = System.nanoTime();

    /** How many to fetch at once, as a high rate has several starts to a round trip. */
    private long appetite = 1;

    Starts(RRateLimiter limiter, Window window, Link link, Notices notices) {
        this.limiter = limiter;
        this.window = window;
        this.link = link;
        this.notices = notices;
        this.rivals = new Rivals(Notices.Kind.WANTS_START, notices, link);
        notices.on(Notices.Kind.NEXT_START, (instance, epochMillis) -> expect(Long.parseLong(epochMillis)));
    }

    /** Follows the limiter in Redis, which an instance with other settings may have set. */
    void follow(Window actual) {
        if (!window.equals(actual)) {
            window = actual;
            dueAt = System.nanoTime();
        }
    }

    boolean inStock(long now) {
        if (stock > 0 && now - staleAt >= 0) {
            stock = 0;
            appetite = 1;
        }
        return stock > 0;
    }

    void take() {
        if (--stock == 0) {
            appetite = Math.min(2 * appetite, window.starts());
        }
    }

    void advance(long now, boolean wanted) {
        if (!wanted) {
            rivals.leave();
        } else if (inStock(now)) {
            link.wakeAt(staleAt);
        } else if (now - dueAt < 0) {
            rivals.queueUp(now, 0);
            link.wakeAt(dueAt);
        } else if (rivals.areAhead(now, 0)) {
            rivals.queueUp(now, 0);
        } else if (!fetching) {
            fetch(Math.max(1, Math.min(appetite, window.starts() / 2)));
        }
    }

    private void fetch(long count) {
        fetching = true;
        link.sendNow(
                () -> {
                    // The limiter dates a start by this clock, as the command is made, and never makes up for a delay.
                    long sentAt = System.currentTimeMillis();
                    return limiter.tryAcquireAsync(count).thenApply(granted -> granted ? sentAt : 0);
                },
                grantedAt -> {
                    fetching = false;
                    if (grantedAt == 0) {
                        long spacing = TimeUnit.MILLISECONDS.toNanos(window.millis()) / window.starts();
                        dueAt = System.nanoTime() + Math.max(MIN_RETRY, Math.min(spacing / 50, MAX_RETRY));
                    } else {
                        stockUp(count, grantedAt);
                    }
                },
                () -> fetching = false);
    }

    private void stockUp(long count, long grantedAt) {
        long next = grantedAt + count * window.millis() / window.starts();
        long life = Math.max(SHELF_LIFE, TimeUnit.MILLISECONDS.toNanos(next - grantedAt));
        stock = count;
        staleAt = System.nanoTime() + life;
        expect(next);
        notices.tell(Notices.Kind.NEXT_START, Long.toString(next));
        rivals.leave();
    }

    private void expect(long epochMillis) {
        long micros = epochMillis * 1_000 - ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        dueAt = System.nanoTime() + 1_000 * Math.max(0, Math.min(micros, window.millis() * 1_000));
    }
}
