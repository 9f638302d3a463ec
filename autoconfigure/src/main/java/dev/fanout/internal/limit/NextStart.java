package dev.fanout.internal.limit;

/** The earliest time at which a slice may start, which each start moves on. It is not thread-safe. */
final class NextStart {

    /** How late a start may be without delaying the next. With none, every late timer would lower the rate. */
    static final long SLACK_NANOS = 2_000_000;

    /** Keeps the differences of times from overflowing. */
    private static final long MAX_NANOS = Long.MAX_VALUE / 4;

    private long time;

    NextStart(long now) {
        this.time = now;
    }

    long nanosFrom(long now) {
        return time - now;
    }

    /**
     * Moves the time on by {@code nanos} for one start. A late start is made up for by at most {@link #SLACK_NANOS}, so
     * idle time never adds up to a burst.
     */
    void advance(long now, double nanos) {
        time = now + Math.max(time - now, -SLACK_NANOS) + Math.min((long) Math.ceil(nanos), MAX_NANOS);
    }
}
