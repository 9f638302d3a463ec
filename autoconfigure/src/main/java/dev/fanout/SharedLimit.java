package dev.fanout;

import java.time.Duration;

/** A limit held across all callers and methods. Changes act on calls that are already running. */
public interface SharedLimit {

    /**
     * Returns the most slices in flight, or {@link Integer#MAX_VALUE} for a limit that has only a rate. An adaptive
     * limit gives this instance's present value.
     */
    int concurrency();

    /** Changes the concurrency, or the ceiling of an adaptive limit. Lowering it disturbs no running slice. */
    void setConcurrency(int concurrency);

    /** Returns the number of permits that this instance's slices hold. */
    int inFlight();

    /** Returns the number of this instance's calls that wait for a permit. */
    int waiting();

    /** Starts no slice for that long, as an HTTP {@code Retry-After} asks. It never shortens an earlier pause. */
    void pause(Duration duration);
}
