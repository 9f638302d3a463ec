package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.TimeMeter;
import io.github.bucket4j.local.SynchronizationStrategy;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A limit that holds within this JVM. */
public final class LocalPermitStore implements PermitStore {

    /** A start costs many tokens, so that the bucket can hold a fraction more than one start. */
    private static final long TOKENS_PER_START = 1_000;

    /** How late a start may be without delaying the next. A bucket of exactly one start would lose every delay. */
    private static final Duration SLACK = Duration.ofMillis(2);

    private final @Nullable Bucket bucket;
    private final TimeMeter clock;
    private final ScheduledExecutorService timer;
    private final Lease lease = this::release;

    private volatile @Nullable Watcher watcher;
    private volatile int concurrency;
    private volatile boolean reusable;

    @GuardedBy("this")
    private int leased;

    @GuardedBy("this")
    private boolean paused;

    @GuardedBy("this")
    private long pausedUntil;

    @GuardedBy("this")
    private @Nullable Future<?> alarm;

    public LocalPermitStore(int concurrency, @Nullable Rate rate, ScheduledExecutorService timer) {
        this(concurrency, rate, timer, TimeMeter.SYSTEM_NANOTIME);
    }

    LocalPermitStore(int concurrency, @Nullable Rate rate, ScheduledExecutorService timer, TimeMeter clock) {
        this.concurrency = concurrency;
        this.bucket = rate == null ? null : bucketFor(rate, clock);
        this.clock = clock;
        this.timer = timer;
        this.reusable = rate == null;
    }

    private static Bucket bucketFor(Rate rate, TimeMeter clock) {
        long tokens = rate.starts() * TOKENS_PER_START;
        long slack = tokens * SLACK.toMillis() / rate.period().toMillis();
        return Bucket.builder()
                .withCustomTimePrecision(clock)
                .withSynchronizationStrategy(SynchronizationStrategy.NONE)
                .addLimit(limit -> limit.capacity(TOKENS_PER_START + slack)
                        .refillGreedy(tokens, rate.period())
                        .initialTokens(TOKENS_PER_START))
                .build();
    }

    @Override
    public void watch(Watcher watcher) {
        this.watcher = watcher;
    }

    @Override
    public synchronized boolean isReady(boolean borrowing) {
        if (!borrowing && leased >= concurrency) {
            return false;
        }
        long wait = Math.max(nanosOfPause(), nanosToNextStart());
        if (wait > 0 && alarm == null) {
            alarm = timer.schedule(this::ring, wait, TimeUnit.NANOSECONDS);
        }
        return wait <= 0;
    }

    @Override
    public synchronized @Nullable Lease tryAcquire(boolean borrowing) {
        if (!isReady(borrowing)) {
            return null;
        }
        if (bucket != null) {
            bucket.consumeIgnoringRateLimits(TOKENS_PER_START);
        }
        if (borrowing) {
            return () -> {};
        }
        leased++;
        return lease;
    }

    private synchronized void release() {
        leased--;
        updateReusable();
    }

    @Override
    public boolean allowsReuse() {
        return reusable;
    }

    @Override
    public int concurrency() {
        return concurrency;
    }

    @Override
    public synchronized void setConcurrency(int concurrency) {
        this.concurrency = concurrency;
        updateReusable();
    }

    @Override
    public synchronized void pause(Duration duration) {
        long nanos = Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 2);
        if (nanos > nanosOfPause()) {
            paused = true;
            pausedUntil = clock.currentTimeNanos() + nanos;
            updateReusable();
        }
    }

    @Override
    public void rest() {
        ring();
    }

    private void ring() {
        synchronized (this) {
            if (alarm != null) {
                alarm.cancel(false);
                alarm = null;
            }
        }
        Objects.requireNonNull(watcher).changed();
    }

    /** Returns what is left of the pause. */
    public synchronized long nanosOfPause() {
        long left = paused ? pausedUntil - clock.currentTimeNanos() : 0;
        if (paused && left <= 0) {
            paused = false;
            updateReusable();
        }
        return Math.max(left, 0);
    }

    private long nanosToNextStart() {
        return bucket == null
                ? 0
                : bucket.estimateAbilityToConsume(TOKENS_PER_START).getNanosToWaitForRefill();
    }

    @GuardedBy("this")
    private void updateReusable() {
        reusable = bucket == null && !paused && leased <= concurrency;
    }
}
