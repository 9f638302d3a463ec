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

    /** The first sample is small, to get the baseline before the window has grown. */
    private static final int FIRST_SAMPLE_SIZE = 16;

    private static final int SAMPLE_SIZE = 48;

    /** Requests queue if even the lower quartile is this far above the baseline, which is a median. */
    private static final double QUEUEING_FACTOR = 1.3;

    /** A thread can wait this long for a processor, which says nothing of the service. */
    private static final long JITTER_NANOS = 1_000_000;

    private static final double MIN_SHARE_AFTER_CUT = 0.25;

    /** The window's size, the mean number in flight and the median latency that led to a cut. */
    private record Cut(double size, double meanInFlight, double median) {}

    private final List<Long> latencies = new ArrayList<>();
    private long sample;
    private int startsInSample;
    private double meanInFlight;
    private long lastStart;
    private double baseline;

    /** The first of the cuts since a sample last showed no queue. */
    private @Nullable Cut firstCut;

    /** Counts a start with that many in flight, and returns the sample that it belongs to. */
    long started(int inFlight, long now) {
        if (startsInSample == sampleSize()) {
            return NO_SAMPLE;
        }
        meanInFlight += (inFlight - meanInFlight) / ++startsInSample;
        lastStart = now;
        return sample;
    }

    /** Takes a start that did not succeed out of its sample, so that a later one replaces it. */
    void drop(long ofSample) {
        startsInSample -= ofSample == sample ? 1 : 0;
    }

    /** Takes a latency, and returns the size that the window should have now. */
    double succeeded(long ofSample, long latency, long now, double size) {
        if (ofSample != sample) {
            return size;
        }
        int place = Collections.binarySearch(latencies, latency);
        latencies.add(place < 0 ? -place - 1 : place, latency);
        boolean medianIsKnown = latencies.size() == sampleSize()
                || (startsInSample == sampleSize()
                        && latencies.size() > sampleSize() / 2
                        && quartile(2) <= now - lastStart);
        if (!medianIsKnown) {
            return size;
        }
        double newSize = sizeAfterSample(size);
        latencies.clear();
        startsInSample = 0;
        sample++;
        return newSize;
    }

    private double sizeAfterSample(double size) {
        double median = Math.max(quartile(2), 1);
        if (sample == 0) {
            baseline = median;
        }
        if (quartile(1) <= QUEUEING_FACTOR * baseline + JITTER_NANOS) {
            // The baseline does not rise here, or it would follow a queue that grows slowly.
            baseline -= Math.max(0, baseline - median) / (firstCut == null ? 8 : 2);
            firstCut = null;
            return size;
        }
        Cut first = firstCut;
        if (first == null) {
            firstCut = new Cut(size, meanInFlight, median);
        } else if (size <= 1 || (meanInFlight <= first.meanInFlight() / 2 && median > 0.7 * first.median())) {
            // Half as many requests were hardly quicker, so the service is slow for a reason of its own.
            baseline = median;
            firstCut = null;
            return Math.max(size, first.size());
        }
        return Math.min(
                size, Math.max(1, Math.min(size, meanInFlight) * Math.max(MIN_SHARE_AFTER_CUT, baseline / median)));
    }

    private int sampleSize() {
        return sample == 0 ? FIRST_SAMPLE_SIZE : SAMPLE_SIZE;
    }

    private long quartile(int which) {
        return latencies.get(which * sampleSize() / 4);
    }
}
