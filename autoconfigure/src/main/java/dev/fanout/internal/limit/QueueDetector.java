package dev.fanout.internal.limit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a service queues requests instead of refusing them, by comparing samples of latency with a baseline.
 *
 * <p>A sample is a run of consecutive starts, since the slices that end first are the quick ones. It is judged as soon
 * as the slices still running can no longer change its median, so stragglers neither delay nor distort it. Not
 * thread-safe.
 */
final class QueueDetector {

    static final long NO_SAMPLE = -1;

    /** The first is short, to get the baseline before the window has grown. */
    private static final int FIRST_SAMPLE = 16;

    private static final int SAMPLE = 48;

    /** Requests queue if even the lower quartile is this far above the baseline, which is a median. */
    private static final double QUEUEING = 1.3;

    /** A thread can wait this long for a processor, which says nothing of the service. */
    private static final long JITTER_NANOS = 1_000_000;

    private static final double DEEPEST_CUT = 0.25;

    /** The window's size, the mean number in flight and the median latency that led to a cut. */
    private record Cut(double size, double level, double median) {}

    private final List<Long> latencies = new ArrayList<>();
    private long sample;
    private int members;
    private double level;
    private long lastStart;
    private double baseline;

    /** The first of the cuts since a sample last showed no queue. */
    private @Nullable Cut firstCut;

    /** Counts a start with that many in flight, and returns the sample that it belongs to. */
    long started(int inFlight, long now) {
        if (members == length()) {
            return NO_SAMPLE;
        }
        level += (inFlight - level) / ++members;
        lastStart = now;
        return sample;
    }

    /** Gives the place of a start that did not succeed to a later one. */
    void drop(long ofSample) {
        members -= ofSample == sample ? 1 : 0;
    }

    /** Takes a latency, and returns the size that the window should have now. */
    double succeeded(long ofSample, long latency, long now, double size) {
        if (ofSample != sample) {
            return size;
        }
        int place = Collections.binarySearch(latencies, latency);
        latencies.add(place < 0 ? -place - 1 : place, latency);
        boolean medianIsKnown = latencies.size() == length()
                || (members == length() && latencies.size() > length() / 2 && quartile(2) <= now - lastStart);
        if (!medianIsKnown) {
            return size;
        }
        double newSize = judge(size);
        latencies.clear();
        members = 0;
        sample++;
        return newSize;
    }

    private double judge(double size) {
        double median = Math.max(quartile(2), 1);
        if (sample == 0) {
            baseline = median;
        }
        if (quartile(1) <= QUEUEING * baseline + JITTER_NANOS) {
            // The baseline does not rise here, or it would follow a queue that grows slowly.
            baseline -= Math.max(0, baseline - median) / (firstCut == null ? 8 : 2);
            firstCut = null;
            return size;
        }
        Cut first = firstCut;
        if (first == null) {
            firstCut = new Cut(size, level, median);
        } else if (size <= 1 || (level <= first.level() / 2 && median > 0.7 * first.median())) {
            // Half as many requests were hardly quicker, so the service is slow for a reason of its own.
            baseline = median;
            firstCut = null;
            return Math.max(size, first.size());
        }
        return Math.min(size, Math.max(1, Math.min(size, level) * Math.max(DEEPEST_CUT, baseline / median)));
    }

    private int length() {
        return sample == 0 ? FIRST_SAMPLE : SAMPLE;
    }

    private long quartile(int which) {
        return latencies.get(which * length() / 4);
    }
}
