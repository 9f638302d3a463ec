package dev.fanout.internal.limit;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one limit's permits, rate and pause are kept: in this JVM or in Redis.
 *
 * <p>Its {@link Limiter} calls {@link #isReady} and {@link #tryAcquire} under a lock, so they neither block nor call the
 * watcher. After either says no, the store tells the watcher when asking again is worthwhile, unless that takes the
 * release of a local lease, which the limiter sees for itself. A <em>borrowing</em> slice already has a permit, and needs
 * only the rate and the pause to let it start.
 */
public interface PermitStore {

    /** The concurrency of a limit that has only a rate. */
    int UNBOUNDED = Integer.MAX_VALUE;

    /** Called once, before anything else. */
    void watch(Watcher watcher);

    boolean isReady(boolean borrowing);

    @Nullable
    Lease tryAcquire(boolean borrowing);

    /** Whether a lease may pass straight to the next slice. Asked once per slice, so it must be a plain read. */
    boolean allowsReuse();

    /** Whether other instances have the same limit under the same name. */
    default boolean isClustered() {
        return false;
    }

    int concurrency();

    void setConcurrency(int concurrency);

    void pause(Duration duration);

    /** Cancels timers and gives back permits that were fetched ahead, at shutdown. A later acquisition still works. */
    void releaseResources();

    /** Undoes {@link #releaseResources}, for a context that is started again. */
    default void resume() {}

    /** One acquisition. Releasing it never blocks or throws. */
    @FunctionalInterface
    interface Lease {
        void release();

        /**
         * Charges a slice's weight, which is known only after the lease is. Under a {@code weight-rate} the store grants
         * no other lease until this one has been started or released, and tells its watcher when the next may be had.
         * It is called outside the limiter's lock, and never blocks.
         */
        default void start(double weight) {}
    }

    interface Watcher {

        void changed();

        /** Whether any call still wants to start a slice. A plain read, so it may be asked under a lock. */
        boolean hasWaiters();

        /** Fails the calls that have been waiting for at least {@code timeout}. */
        void unavailable(Duration timeout, Throwable cause);

        /** Returns the cluster limits whose slices here may be waiting for this one. It may be asked under a lock. */
        List<String> outerLimits();

        /** Takes another instance's {@link #outerLimits}, and fails a call that closes a cycle with them. */
        void nestedElsewhere(List<String> outerLimits);
    }
}
