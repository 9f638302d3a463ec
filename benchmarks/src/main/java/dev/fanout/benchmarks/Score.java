package dev.fanout.benchmarks;

import java.util.List;
import java.util.stream.Stream;

/**
 * What was measured for one contender. NaN stands for a figure that was not taken, and spreads to ratios made from it.
 *
 * @param samples costs, so less is better: nanoseconds a call, or megabytes of heap
 */
record Score(List<Double> samples, double bytesAnItem, double p99Nanos) {

    static final Score NONE = of(List.of(Double.NaN));

    static Score of(List<Double> samples) {
        return new Score(samples, Double.NaN, Double.NaN);
    }

    /** Pools the samples of two turns, unless either failed. */
    Score and(Score other) {
        if (NONE.equals(this) || NONE.equals(other)) {
            return NONE;
        }
        return of(Stream.concat(samples.stream(), other.samples.stream()).toList());
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    double cost() {
        return median(samples);
    }
}
