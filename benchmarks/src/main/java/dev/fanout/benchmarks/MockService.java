package dev.fanout.benchmarks;

import dev.fanout.OverloadException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A service that refuses, queues or straggles, for one run. Times are in seconds from its start. A request takes a
 * lognormal time with a mean of 50 ms on its caller's thread, and a refusal takes 2 ms.
 */
final class MockService {

    static final int CEILING = 200;
    static final int RETRIES = 5;

    /** One item, which is lost once all its tries have been refused. */
    static final class Item {
        int refusals;
    }

    /** What happened before the time was up. */
    record Totals(int served, int refused, int lost, double latencies) {

        double refusalsPer100() {
            return 100.0 * refused / served;
        }

        double meanLatency() {
            return latencies / served;
        }
    }

    final double seconds;

    // What only the ideal contender is told.
    DoubleToIntFunction bestConcurrency = now -> CEILING;
    double bestRate = Double.POSITIVE_INFINITY;

    private final long began = System.nanoTime();
    private final Random random = new Random(1);
    private BooleanSupplier admits = () -> true;
    private Semaphore workers = new Semaphore(Integer.MAX_VALUE);
    private double slowdown;
    private double stragglers;
    private @Nullable Duration retryAfter;

    private int inFlight;
    private double bucketEmptyAt = Double.NEGATIVE_INFINITY;
    private Totals totals = new Totals(0, 0, 0, 0);

    MockService(double seconds) {
        this.seconds = seconds;
    }

    MockService cap(DoubleToIntFunction byTime) {
        bestConcurrency = byTime;
        admits = () -> inFlight < byTime.applyAsInt(now());
        return this;
    }

    MockService tokenBucket(int perSecond, int burst) {
        bestRate = perSecond;
        admits = () -> {
            double now = now();
            double tokens = Math.min(burst, (now - bucketEmptyAt) * perSecond);
            if (tokens >= 1) {
                bucketEmptyAt = now - (tokens - 1) / perSecond;
            }
            return tokens >= 1;
        };
        return this;
    }

    MockService fixedWindow(int quota, int windowSeconds) {
        bestRate = (double) quota / windowSeconds;
        int[] used = new int[(int) seconds + 1];
        admits = () -> ++used[(int) Math.min(now(), seconds) / windowSeconds] <= quota;
        return this;
    }

    /** A quota on all requests of the last second. At exactly that rate, any jitter would start a run of refusals. */
    MockService countingRefusals(int perSecond) {
        bestRate = 0.98 * perSecond;
        Deque<Double> recent = new ArrayDeque<>();
        admits = () -> {
            double now = now();
            recent.add(now);
            while (recent.element() <= now - 1) {
                recent.remove();
            }
            return recent.size() <= perSecond;
        };
        return this;
    }

    /** Each request in the queue makes the workers slower by {@code slowdown} of their time. */
    MockService queue(int workers, double slowdown) {
        this.bestConcurrency = now -> workers;
        this.workers = new Semaphore(workers, true);
        this.slowdown = slowdown;
        return this;
    }

    MockService stragglers(double share) {
        this.stragglers = share;
        return this;
    }

    MockService retryAfterOneSecond() {
        this.retryAfter = Duration.ofSeconds(1);
        return this;
    }

    double now() {
        return (System.nanoTime() - began) / 1e9;
    }

    boolean isOpen() {
        return now() < seconds;
    }

    /** Throws {@link OverloadException} for a refusal, and returns at once when the time is up. */
    void request(Item item) {
        double arrived = now();
        if (!isOpen()) {
            return;
        }
        if (!enter(item)) {
            sleep(0.002);
            throw new OverloadException(retryAfter, null);
        }
        workers.acquireUninterruptibly();
        double time = 0.05 * Math.exp(0.5 * random.nextGaussian() - 0.125);
        time *= (random.nextDouble() < stragglers ? 50 : 1) * (1 + slowdown * workers.getQueueLength());
        sleep(Math.min(time, seconds - now()));
        workers.release();
        leave(arrived);
    }

    private synchronized boolean enter(Item item) {
        if (admits.getAsBoolean()) {
            inFlight++;
            return true;
        }
        int lost = item.refusals++ == RETRIES ? 1 : 0;
        totals = new Totals(totals.served, totals.refused + 1, totals.lost + lost, totals.latencies);
        return false;
    }

    private synchronized void leave(double arrived) {
        inFlight--;
        if (isOpen()) {
            totals = new Totals(totals.served + 1, totals.refused, totals.lost, totals.latencies + now() - arrived);
        }
    }

    synchronized Totals totals() {
        return totals;
    }

    /** Ignores interrupts, as a blocking socket does. */
    static void sleep(double seconds) {
        long end = System.nanoTime() + (long) (seconds * 1e9);
        while (end - System.nanoTime() > 0) {
            Thread.interrupted();
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }
}
