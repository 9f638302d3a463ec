package dev.fanout.demo.race;

import java.util.List;

/**
 * The requests of one call so far. Times are milliseconds since the call started.
 *
 * @param wallMillis how long the call took, or has taken
 * @param peak the most requests that were in flight at once
 * @param rejections how many requests got HTTP 429
 * @param bars one per request, in the order of their starts
 */
public record Timeline(long wallMillis, int peak, long rejections, List<Bar> bars) {

    /** One request. While it runs, it ends at the present. */
    public record Bar(int item, long start, long end, State state) {

        Bar until(long end, State state) {
            return new Bar(item, start, end, state);
        }
    }

    public enum State {
        RUNNING,
        SUCCEEDED,
        REJECTED,
        FAILED,
        CANCELLED
    }
}
