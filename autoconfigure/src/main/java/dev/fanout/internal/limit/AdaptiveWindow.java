package dev.fanout.internal.limit;

import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * The controller of an adaptive limit: one fractional {@code size}, which says how many slices may be in flight. A
 * small size also spaces their starts by {@code latency / size}, so a size below 1 follows a quota such as 5 a second.
 *
 * <p>A refusal takes one step off the size, and 64 successes put it back, so the size stays close to what the service
 * takes. It grows faster before the first overload, far below its peak, and after a long streak of successes at its
 * peak. Three things shrink it by more than a step: an outage, which is a refusal of the only request in flight; a
 * pause that the service asks for; and queueing, which the {@link QueueDetector} finds.
 *
 * <p>Not thread-safe. Times are in nanoseconds. The constants come from the simulations in {@code AdaptiveLimitTests}.
 */
final class AdaptiveWindow {

    private static final double FIRST_SIZE = 8;
    private static final double SPACED_BELOW = 32;
    private static final double SUCCESSES_PER_STEP = 64;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    /** A size that led to a pause is not tried again for this many times as long. */
    private static final int CAP_TIME_PER_PAUSE = 15;

    private static final long MAX_CAP_TIME = TimeUnit.MINUTES.toNanos(10);

    /** One try of one slice. */
    static final class Attempt {
        private final long startedAt;
        private final int inFlight;
        private long sample;

        private Attempt(long startedAt, int inFlight, long sample) {
            this.startedAt = startedAt;
            this.inFlight = inFlight;
            this.sample = sample;
        }
    }

    private final IntSupplier ceiling;
    private final QueueDetector queueing = new QueueDetector();

    private double size = FIRST_SIZE;
    private int running;

    /** When the last start was due. The spacing is added afresh each time, as it changes. */
    private long lastStart;

    private long successes;

    // Moving averages. The first latency is a guess, for a service that refuses from the start.
    private double latency = SECOND / 20.0;
    private double refusedShare;

    /** The largest size that the service is still thought to take. */
    private double peak = FIRST_SIZE;

    private boolean startingUp = true;

    /** Multiplies the usual growth. It doubles with each streak of successes at the peak. */
    private double growthFactor = 1;

    private int streakSuccesses;
    private long streakStart;

    private long refusedAt;

    /** The size at the last success that started after the last refusal. */
    private double servedSize = FIRST_SIZE;

    private boolean outage;
    private long outageAt;

    /** When the last outage or pause ended. */
    private long resumedAt;

    /** The size stays at or below this until {@code capUntil}, after a pause. */
    private double cap;

    private long capUntil;

    AdaptiveWindow(IntSupplier ceiling, long now) {
        this.ceiling = ceiling;
        this.lastStart = now;
        this.streakStart = now;
        this.refusedAt = now;
        this.resumedAt = now;
        this.capUntil = now;
    }

    int concurrency() {
        return Math.clamp(Math.round(size), 1, ceiling.getAsInt());
    }

    long nanosToNextStart(long now) {
        return lastStart + (long) spacing() - now;
    }

    private double spacing() {
        return (startingUp && size >= FIRST_SIZE) || size >= Math.min(SPACED_BELOW, ceiling.getAsInt())
                ? 0
                : latency / size;
    }

    /** Counts a start. {@code inFlight} includes it. */
    Attempt start(int inFlight, long now) {
        double spacing = spacing();
        long slack = (long) Math.max(NextStart.SLACK_NANOS, spacing * (size - 1) / 2);
        lastStart = now + Math.max(lastStart + (long) spacing - now, -slack);
        running++;
        return new Attempt(now, inFlight, queueing.started(inFlight, now));
    }

    /** Called once for every start, after its outcome if it has one. */
    void end(Attempt attempt) {
        running--;
        queueing.drop(attempt.sample);
    }

    void succeeded(Attempt attempt, long now) {
        long took = now - attempt.startedAt;
        // Bounded, so that one very slow request does not widen the spacing of all later starts.
        double bounded = successes == 0 ? took : Math.min((double) took, 8 * latency + 1);
        latency += (bounded - latency) / Math.min(++successes, 64);
        refusedShare -= refusedShare / 64;
        if (attempt.startedAt - refusedAt >= 0) {
            if (outage) {
                endOutage(attempt.startedAt);
            }
            servedSize = size;
        }
        // Growing past the peak needs evidence: a success with at least half of the size in use.
        if (!outage && (attempt.inFlight >= size / 2 || size < peak)) {
            grow(now);
        }
        double sizeWithoutQueue = queueing.succeeded(attempt.sample, took, now, size);
        attempt.sample = QueueDetector.NO_SAMPLE;
        if (sizeWithoutQueue < size) {
            peak = size;
            resetGrowth(now);
        }
        size = sizeWithoutQueue;
    }

    /**
     * Chooses the size after an outage. The outage is taken for a quota that ran out, so the last successful size is
     * scaled by the share of time in which the service answered.
     */
    private void endOutage(long now) {
        // The time after the last refusal may have been idle, so only one spacing of it counts as lost.
        double share = Math.max(0, outageAt - resumedAt) / (Math.max(0, refusedAt - resumedAt) + spacing() + 1);
        size = Math.max(size, Math.min(servedSize - step(servedSize), servedSize * Math.max(share, 0.125)));
        peak = share < 0.75 ? size : peak;
        outage = false;
        resumedAt = now;
    }

    private void grow(long now) {
        // A quota is counted over a second or more, so a shorter streak without refusals proves nothing.
        if (size >= peak && ++streakSuccesses >= Math.max(50, size) && now - streakStart >= SECOND) {
            growthFactor = Math.min(2 * growthFactor, SUCCESSES_PER_STEP);
            streakSuccesses = 0;
            streakStart = now;
        }
        double grown = size + gainOfOneSuccess();
        if (now - capUntil < 0 && grown > cap) {
            grown = Math.max(size, cap);
            resetGrowth(now);
        }
        size = Math.min(grown, ceiling.getAsInt());
        peak = Math.max(peak, size);
    }

    private double gainOfOneSuccess() {
        if (startingUp || size < peak / 2) {
            return Math.min(1, size / 4);
        }
        if (size < 0.75 * peak) {
            return step(size) / 4;
        }
        // Below 1, successes are so far apart that the usual pace would take minutes.
        return (size < 1 ? Math.max(growthFactor, 4) : growthFactor) * step(size) / SUCCESSES_PER_STEP;
    }

    /** Shrinks the size after a refusal or a timeout. {@code pause} is what the service asked for, or 0. */
    void overloaded(Attempt attempt, long pause, long now) {
        double before = Math.min(size, ceiling.getAsInt());
        if (running == 1 && pause == 0) {
            outageAt = outage ? outageAt : now;
            outage = true;
            size = 0.75 * Math.min(before, 1);
        } else {
            size = Math.min(before, attempt.inFlight + 1);
            size -= step(size);
        }
        if (pause > 0 && attempt.startedAt - refusedAt >= 0 && attempt.inFlight > before / 2) {
            capAfterPause(attempt.inFlight == 1 ? before : Math.min(before, attempt.inFlight - 0.5), pause, now);
        }
        refusedShare += (1 - refusedShare) / 64;
        // Keep at least one start a second, unless refusals are frequent: then half the last successful size will do.
        size = Math.max(size, Math.min(latency / SECOND, refusedShare > 1 / 3.0 ? Math.min(1, servedSize / 2) : 1));
        // Rare refusals may have nothing to do with the load, and leave the peak as it is.
        if (refusedShare > 0.15 && successes > 0) {
            peak = Math.min(peak, servedSize);
        }
        refusedAt = now;
        if (successes > 0) {
            resetGrowth(now);
        }
    }

    /** Caps the size below the one that led to a pause. The sooner that pause followed the last, the lower the cap. */
    private void capAfterPause(double refusedSize, long pause, long now) {
        double served = Math.max(0, now - resumedAt);
        double share = startingUp ? 1 : Math.max(0.7, served / (served + pause / 2.0));
        cap = Math.min(refusedSize * share, refusedSize - step(refusedSize));
        capUntil = now + Math.min(CAP_TIME_PER_PAUSE * pause, MAX_CAP_TIME);
        resumedAt = now + pause;
        size = Math.min(size, cap);
    }

    private void resetGrowth(long now) {
        startingUp = false;
        growthFactor = 1;
        streakSuccesses = 0;
        streakStart = now;
    }

    private static double step(double size) {
        return Math.min(1, 0.08 * size);
    }

    /**
     * Returns how long a slice waits that was refused that often before. Other slices take the next refusals, so that
     * one does not use up its tries in a single period of overload.
     */
    long retryDelay(int refusals) {
        double delay = Math.max(latency, spacing()) * Math.pow(4, refusals - 1);
        return refusals == 0 ? 0 : (long) Math.max(delay, 0.2 * SECOND * refusals);
    }
}
