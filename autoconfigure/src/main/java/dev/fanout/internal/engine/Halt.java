package dev.fanout.internal.engine;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Why a call stopped, other than by its failure policy.
 *
 * @param reason continues "stopped because" or "ran past" in the caller's exception
 */
record Halt(Kind kind, String reason, @Nullable Throwable cause) {

    /** A later constant outranks an earlier one. */
    enum Kind {
        NONE,
        INPUT_FAILED,
        RUNAWAY,
        ABORTED,
        TIMED_OUT,
        SATISFIED,
        CANCELLED,
        INTERRUPTED
    }

    static final Halt NONE = new Halt(Kind.NONE, "", null);
    static final Halt SATISFIED = new Halt(Kind.SATISFIED, "", null);
    static final Halt CANCELLED = new Halt(Kind.CANCELLED, "", null);
    static final Halt INTERRUPTED = new Halt(Kind.INTERRUPTED, "", null);

    static Halt inputFailed(Throwable failure) {
        return new Halt(Kind.INPUT_FAILED, "", failure);
    }

    static Halt runaway(FanOutException failure) {
        return new Halt(Kind.RUNAWAY, "", failure);
    }

    static Halt aborted(String reason, @Nullable Throwable cause) {
        return new Halt(Kind.ABORTED, reason, cause);
    }

    static Halt timedOut(String which, Duration timeout) {
        return new Halt(Kind.TIMED_OUT, which + " of " + Durations.format(timeout), null);
    }

    boolean outranks(Halt other) {
        return kind.compareTo(other.kind) > 0;
    }
}
