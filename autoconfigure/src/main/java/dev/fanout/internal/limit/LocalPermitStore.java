package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A limit that holds within this JVM. */
public final class LocalPermitStore implements PermitStore {

    private final @Nullable Rate rate;
    private final @Nullable Rate weightRate;
    private final LongSupplier clock;
    private final Alarm alarm;
    private final Lease plainLease = this::release;

    private volatile @Nullable Watcher watcher;
    private volatile int concurrency;

    /** Whether neither a rate nor a pause applies, so that the clock need not be read. */
    private volatile boolean untimed;

    /** Whether more permits are out than the concurrency allows, after it was lowered. */
    private volatile boolean overLimit;

    @GuardedBy("this")
    private int leased;

    @GuardedBy("this")
    private final NextStart byRate;

    @GuardedBy("this")
    private final NextStart byWeight;

    @GuardedBy("this")
    private long pausedUntil;

    /** Under a weight rate, the lease whose slice has yet to report its weight. No other is granted meanwhile. */
    @GuardedBy("this")
    private @Nullable Lease awaitingWeight;

    public LocalPermitStore(
            int concurrency,
            @Nullable Rate rate,
            @Nullable Rate weightRate,
            ScheduledExecutorService timer,
            LongSupplier clock) {
        this.concurrency = concurrency;
        this.rate = rate;
        this.weightRate = weightRate;
        this.clock = clock;
        this.alarm = new Alarm(timer, clock, this::tellWatcher);
        long now = clock.getAsLong();
        this.byRate = new NextStart(now);
        this.byWeight = new NextStart(now);
        this.pausedUntil = now;
        this.untimed = rate == null && weightRate == null;
    }

    @Override
    public void watch(Watcher watcher) {
        this.watcher = watcher;
    }

    private void tellWatcher() {
        Objects.requireNonNull(watcher).changed();
    }

    @Override
    public synchronized boolean isReady(boolean borrowing) {
        if ((!borrowing && leased >= concurrency) || awaitingWeight != null) {
            return false;
        }
        if (untimed) {
            return true;
        }
        long now = clock.getAsLong();
        long wait = Math.max(pausedUntil - now, Math.max(byRate.nanosFrom(now), byWeight.nanosFrom(now)));
        if (wait > 0) {
            alarm.runBy(now + wait);
            return false;
        }
        untimed = rate == null && weightRate == null;
        return true;
    }

    @Override
    public synchronized @Nullable Lease tryAcquire(boolean borrowing) {
        if (!isReady(borrowing)) {
            return null;
        }
        if (rate != null) {
            byRate.advance(clock.getAsLong(), rate.nanosFor(1));
        }
        if (!borrowing) {
            leased++;
        }
        Lease lease = borrowing ? () -> {} : plainLease;
        if (weightRate == null) {
            return lease;
        }
        awaitingWeight = new WeighedLease(lease, weightRate);
        return awaitingWeight;
    }

    private synchronized void release() {
        leased--;
        overLimit = leased > concurrency;
    }

    @Override
    public boolean allowsReuse() {
        return untimed && !overLimit;
    }

    @Override
    public int concurrency() {
        return concurrency;
    }

    @Override
    public synchronized void setConcurrency(int concurrency) {
        this.concurrency = concurrency;
        overLimit = leased > concurrency;
    }

    @Override
    public synchronized void pause(Duration duration) {
        long nanos = Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 2);
        if (nanos > nanosOfPause()) {
            pausedUntil = clock.getAsLong() + nanos;
            untimed = false;
        }
    }

    /** Returns what is left of the pause. */
    synchronized long nanosOfPause() {
        return Math.max(pausedUntil - clock.getAsLong(), 0);
    }

    @Override
    public void releaseResources() {
        alarm.runNow();
    }

    private final class WeighedLease implements Lease {

        private final Lease lease;
        private final Rate rate;

        WeighedLease(Lease lease, Rate rate) {
            this.lease = lease;
            this.rate = rate;
        }

        @Override
        public void start(double weight) {
            synchronized (LocalPermitStore.this) {
                byWeight.advance(clock.getAsLong(), rate.nanosFor(weight));
                awaitingWeight = null;
            }
            tellWatcher();
        }

        @Override
        public void release() {
            synchronized (LocalPermitStore.this) {
                if (awaitingWeight == this) {
                    awaitingWeight = null;
                }
            }
            lease.release();
        }
    }
}
