package dev.fanout.benchmarks;

import dev.fanout.Plan;
import dev.fanout.support.StandaloneFanOut;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.springframework.util.Assert;

/** Calls of 50 items of 20 ms at a limit of 16, where 2% of the attempts, or of the items, are 25 to 50 times slower. */
final class HedgedCalls {

    static final int LIMIT = 16;
    private static final int ITEMS = 50;
    private static final int CALLERS = 4;

    /** Times are in milliseconds. Requests and service time are per item, and {@code peak} is that of any one call. */
    record Figures(double median, double p99, double mean, double requests, double serviceTime, int peak) {}

    private final boolean itemIsSlow;
    private final LongAdder requests = new LongAdder();
    private final DoubleAdder serviceTime = new DoubleAdder();
    private final AtomicInteger peak = new AtomicInteger();

    private HedgedCalls(boolean itemIsSlow) {
        this.itemIsSlow = itemIsSlow;
    }

    static Figures measure(int hedges, boolean itemIsSlow, int callsEach) {
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            Plan plan = fanOut.limited(LIMIT).hedges(hedges);
            // A plan must have seen some slices to know when one is slow, and whether hedges win.
            new HedgedCalls(itemIsSlow).measure(plan, 1 + callsEach / 20, -CALLERS);
            return new HedgedCalls(itemIsSlow).measure(plan, callsEach, 0);
        }
    }

    private Figures measure(Plan plan, int callsEach, int firstSeed) {
        List<Random> callers = IntStream.range(firstSeed, firstSeed + CALLERS)
                .mapToObj(Random::new)
                .toList();
        double[] times = Overload.sideBySide(
                        callers,
                        random -> DoubleStream.generate(() -> call(plan, random))
                                .limit(callsEach)
                                .toArray())
                .stream()
                .flatMapToDouble(DoubleStream::of)
                .sorted()
                .toArray();
        double items = (double) times.length * ITEMS;
        return new Figures(
                times[times.length / 2],
                times[(int) Math.ceil(times.length * 0.99) - 1],
                DoubleStream.of(times).sum() / times.length,
                requests.sum() / items,
                serviceTime.sum() * 1e3 / items,
                peak.get());
    }

    /** Each item has its own seed, so a run with hedges and one without have the same first attempts. */
    private double call(Plan plan, Random random) {
        List<Random> items = random.longs(ITEMS).mapToObj(Random::new).toList();
        List<Item> work = Mapper.loop(items, item -> new Item(draw(item), item, new AtomicInteger()));
        AtomicInteger inFlight = new AtomicInteger();
        long began = System.nanoTime();
        List<Item> results = plan.map(work, item -> {
            double seconds =
                    item.attempts().getAndIncrement() == 0 || itemIsSlow ? item.seconds() : draw(item.random());
            requests.increment();
            serviceTime.add(seconds);
            peak.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
            MockService.sleep(seconds);
            inFlight.decrementAndGet();
            return item;
        });
        double millis = (System.nanoTime() - began) / 1e6;
        Assert.state(results.equals(work), "The results are wrong");
        return millis;
    }

    private record Item(double seconds, Random random, AtomicInteger attempts) {}

    private static double draw(Random random) {
        return 0.02 * (random.nextDouble() < 0.02 ? random.nextDouble(25, 50) : 1);
    }
}
