package dev.fanout.demo.race;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * How the service treats the items 1, 2, 3 and so on.
 *
 * @param latencies how many milliseconds each item takes
 * @param failing the items that then get HTTP 500
 * @param stalling the item whose first request stalls, or 0 for none
 */
public record Workload(List<Integer> latencies, Set<Integer> failing, int stalling) {

    public static final Workload STALLING = quick(12, 6);

    static final int MEAN_LATENCY_MILLIS = 250;
    static final int QUICK_MILLIS = 50;
    static final int STALL_MILLIS = 1500;

    private static final long SEED = 7;

    /** Equal arguments give an equal workload, so that two runs differ only in what the user changed. */
    public static Workload of(int items, int spreadPercent, int failurePercent) {
        Random random = new Random(SEED);
        int spread = MEAN_LATENCY_MILLIS * spreadPercent / 100;
        List<Integer> latencies = random.doubles(items, -1, 1)
                .mapToObj(offset -> MEAN_LATENCY_MILLIS + (int) (offset * spread))
                .toList();
        List<Integer> unlucky = new ArrayList<>(upTo(items));
        Collections.shuffle(unlucky, random);
        int failures = (int) Math.ceil(items * failurePercent / 100.0);
        return new Workload(latencies, Set.copyOf(unlucky.subList(0, failures)), 0);
    }

    static Workload quick(int items, int stalling) {
        return new Workload(Collections.nCopies(items, QUICK_MILLIS), Set.of(), stalling);
    }

    public List<Integer> items() {
        return upTo(latencies.size());
    }

    /** Returns the time that the items take one after another. */
    public int totalMillis() {
        return latencies.stream().mapToInt(Integer::intValue).sum() + (stalling > 0 ? STALL_MILLIS : 0);
    }

    private static List<Integer> upTo(int last) {
        return IntStream.rangeClosed(1, last).boxed().toList();
    }
}
