package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits another store's leases to what an {@link AdaptiveWindow} allows, and tells the window how each attempt ended.
 * The other store's concurrency is the ceiling, and its lock is taken after this one.
 */
public final class AdaptiveStore implements PermitStore {

    private final PermitStore store;
    private final LongSupplier clock;
    private final Alarm alarm;

    private volatile @Nullable Watcher watcher;

    @GuardedBy("this")
    private final AdaptiveWindow window;

    @GuardedBy("this")
    private int inFlight;

    public AdaptiveStore(PermitStore store, ScheduledExecutorService timer, LongSupplier clock) {
        this.store = store;
        this.clock = clock;
        this.alarm = new Alarm(timer, clock, this::tellWatcher);
        this.window = new AdaptiveWindow(store::concurrency, clock.getAsLong());
    }

    @Override
    public void watch(Watcher watcher) {
        this.watcher = watcher;
        store.watch(watcher);
    }

    private void tellWatcher() {
        Objects.requireNonNull(watcher).changed();
    }

    @Override
    public boolean isReady(boolean borrowing) {
        return windowAllows(borrowing) && store.isReady(borrowing);
    }

    private synchronized boolean windowAllows(boolean borrowing) {
        if (!borrowing && inFlight >= window.concurrency()) {
            return false;
        }
        long now = clock.getAsLong();
        long wait = window.nanosToNextStart(now);
        if (wait > 0) {
            alarm.runBy(now + wait);
        }
        return wait <= 0;
    }

    @Override
    public synchronized @Nullable Lease tryAcquire(boolean borrowing) {
        Lease lease = windowAllows(borrowing) ? store.tryAcquire(borrowing) : null;
        if (lease == null) {
            return null;
        }
        inFlight += borrowing ? 0 : 1;
        return new AdaptiveLease(lease, borrowing, window.start(inFlight, clock.getAsLong()));
    }

    @Override
    public synchronized boolean allowsReuse() {
        return store.allowsReuse()
                && inFlight <= window.concurrency()
                && window.nanosToNextStart(clock.getAsLong()) <= 0;
    }

    @Override
    public boolean isClustered() {
        return store.isClustered();
    }

    @Override
    public synchronized int concurrency() {
        return window.concurrency();
    }

    @Override
    public void setConcurrency(int concurrency) {
        store.setConcurrency(concurrency);
    }

    @Override
    public void pause(Duration duration) {
        store.pause(duration);
    }

    @Override
    public void releaseResources() {
        store.releaseResources();
        alarm.runNow();
    }

    @Override
    public void resume() {
        store.resume();
    }

    /**
     * A lease that may be reused for several attempts. The first attempt is counted when the lease is granted, not when
     * it starts, or a second lease could be granted in between and ignore the spacing.
     */
    final class AdaptiveLease implements Lease {

        private final Lease lease;
        private final boolean borrowed;
        private AdaptiveWindow.Attempt attempt;
        private boolean used;

        private AdaptiveLease(Lease lease, boolean borrowed, AdaptiveWindow.Attempt attempt) {
            this.lease = lease;
            this.borrowed = borrowed;
            this.attempt = attempt;
        }

        @Override
        public void start(double weight) {
            synchronized (AdaptiveStore.this) {
                if (used) {
                    window.end(attempt);
                    attempt = window.start(inFlight, clock.getAsLong());
                }
                used = true;
            }
            lease.start(weight);
        }

        void succeeded() {
            boolean hasRoom;
            synchronized (AdaptiveStore.this) {
                window.succeeded(attempt, clock.getAsLong());
                hasRoom = inFlight < window.concurrency();
            }
            if (hasRoom) {
                tellWatcher();
            }
        }

        void overloaded(Duration pause) {
            synchronized (AdaptiveStore.this) {
                window.overloaded(attempt, pause.toNanos(), clock.getAsLong());
            }
        }

        long retryDelay(int refusals) {
            synchronized (AdaptiveStore.this) {
                return window.retryDelay(refusals);
            }
        }

        @Override
        public void release() {
            synchronized (AdaptiveStore.this) {
                inFlight -= borrowed ? 0 : 1;
                window.end(attempt);
            }
            lease.release();
        }
    }
}
