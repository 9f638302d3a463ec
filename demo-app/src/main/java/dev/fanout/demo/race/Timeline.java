package dev.fanout.demo.race;

import java.util.List;

/**
 * What a listener has heard of one call so far. Times are milliseconds since the call started.
 *
 * @param wallMillis how long the call took, or has taken
 * @param peak the most slices that were running at once
 * @param rejections how many slices got HTTP 429
 * @param bars one per slice that started, in input order
 */
public record Timeline(long wallMillis, int peak, long rejections, List<Bar> bars) {

    /** One slice. While it runs, it ends at the present. */
    public record Bar(long index, long start, long end, State state) {}

    public enum State {
        RUNNING,
        SUCCEEDED,
        REJECTED,
        FAILED,
        CANCELLED
    }
}
