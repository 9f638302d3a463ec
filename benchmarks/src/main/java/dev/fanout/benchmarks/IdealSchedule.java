package dev.fanout.benchmarks;

import java.util.PriorityQueue;

/** The schedule of a fan-out that costs nothing: items start in input order, each the moment that a slot is free. */
final class IdealSchedule {

    private IdealSchedule() {}

    /** Returns when the last item ends, in the unit of {@code durations}. */
    static long length(long[] durations, int limit) {
        PriorityQueue<Long> ends = new PriorityQueue<>();
        long length = 0;
        for (long duration : durations) {
            long end = (ends.size() < limit ? 0 : ends.remove()) + duration;
            ends.add(end);
            length = Math.max(length, end);
        }
        return length;
    }
}
