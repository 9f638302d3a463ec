package dev.fanout.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Items that block. {@code millis} gives every item's duration for a size, the same in every JVM. */
record SleepingWork(IntFunction<long[]> millis) implements Work {

    static Work uniform(long millis) {
        return new SleepingWork(
                size -> LongStream.generate(() -> millis).limit(size).toArray());
    }

    /** One item in twenty is slow, at seeded random positions. */
    static Work skewed(long fast, long slow) {
        return new SleepingWork(size -> {
            List<Long> millis = new ArrayList<>(Collections.nCopies(size, fast));
            Collections.fill(millis.subList(0, size / 20), slow);
            Collections.shuffle(millis, new Random(1));
            return millis.stream().mapToLong(Long::longValue).toArray();
        });
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    @Override
    public UnaryOperator<Object> task(Job job) {
        long[] durations = millis.apply(job.load().size());
        Map<Object, Long> byItem = new HashMap<>();
        for (int i = 0; i < durations.length; i++) {
            byItem.put(job.items().get(i), durations[i]);
        }
        UnaryOperator<Object> result = TRIVIAL.task(job);
        return item -> {
            sleep(Objects.requireNonNull(byItem.get(item)));
            return result.apply(item);
        };
    }

    @Override
    public double idealNanos(Load load) {
        return load.callers() > 1 ? Double.NaN : IdealSchedule.length(millis.apply(load.size()), load.limit()) * 1e6;
    }
}
