package dev.fanout.internal.limit;

import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;

/** A service in virtual time, whose times are in seconds. As made, it takes any load, at a lognormal 50 ms. */
final class SimulatedService {

    final SteppedTimer time = new SteppedTimer();

    double mean = 0.05;
    double sigma = 0.5;
    double stragglers;
    int workers = Integer.MAX_VALUE;

    /** What each queued request adds to the time of one that is served, as a share of it. */
    double slowdown;

    /** A factor on the mean, by the time. */
    DoubleUnaryOperator drift = now -> 1;

    Duration retryAfter = Duration.ZERO;

    private final long began = time.now();
    private final Random random;
    private final Deque<Runnable> queue = new ArrayDeque<>();
    private BooleanSupplier admits = () -> true;
    private int serving;

    SimulatedService(long seed) {
        this.random = new Random(seed);
    }

    double now() {
        return (time.now() - began) / 1e9;
    }

    void cap(DoubleUnaryOperator byTime) {
        admits = () -> serving < byTime.applyAsDouble(now());
    }

    void refuseAtRandom(double share) {
        admits = () -> random.nextDouble() >= share;
    }

    void tokenBucket(double perSecond, double burst) {
        double[] emptyAt = {Double.NEGATIVE_INFINITY};
        admits = () -> {
            double next = Math.max(emptyAt[0], now() - burst / perSecond) + 1 / perSecond;
            emptyAt[0] = next <= now() ? next : emptyAt[0];
            return next <= now();
        };
    }

    void fixedWindow(int quota, double seconds) {
        int[] used = new int[1_000];
        admits = () -> ++used[(int) (now() / seconds)] <= quota;
    }

    void slidingSecond(int quota, boolean countsRefusals) {
        Deque<Double> counted = new ArrayDeque<>();
        admits = () -> {
            while (!counted.isEmpty() && counted.getFirst() <= now() - 1) {
                counted.removeFirst();
            }
            boolean admitted = counted.size() < quota;
            if (admitted || countsRefusals) {
                counted.addLast(now());
            }
            return admitted;
        };
    }

    /** Answers whether the request was served. A refusal takes a twenty-fifth of the mean. */
    void request(Consumer<Boolean> answer) {
        if (admits.getAsBoolean()) {
            queue.add(() -> answer.accept(true));
            serveNext();
        } else {
            time.after((long) (mean / 25 * 1e9), () -> answer.accept(false));
        }
    }

    private void serveNext() {
        if (serving < workers && !queue.isEmpty()) {
            Runnable answer = queue.remove();
            serving++;
            double seconds = mean
                    * drift.applyAsDouble(now())
                    * Math.exp(sigma * random.nextGaussian() - sigma * sigma / 2)
                    * (random.nextDouble() < stragglers ? 50 : 1)
                    * (1 + slowdown * queue.size());
            time.after((long) (seconds * 1e9), () -> {
                serving--;
                serveNext();
                answer.run();
            });
        }
    }
}
