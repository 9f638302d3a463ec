package dev.fanout.internal.limit;

import dev.fanout.internal.limit.AdaptiveStore.AdaptiveLease;
import dev.fanout.internal.overload.Overloads;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A slice's place under a shared limit. It can be lent to one nested slice at a time, and goes back to the store only
 * when its own slice and that borrower have both ended.
 */
public final class Permit {

    /**
     * The pause after a refusal with no {@code Retry-After}, and the first retry delay, on a limit that is not
     * adaptive.
     */
    private static final Duration FIXED_DELAY = Duration.ofMillis(50);

    private static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(1);

    final PermitSource call;
    final PermitStore.Lease lease;

    /** The pool that it was taken from. */
    final PermitPool pool;

    /** The ancestor's permit, if this one is borrowed. */
    final @Nullable Permit lender;

    // Written under the limiter's lock.
    volatile boolean released;
    volatile @Nullable PermitPool loan;

    /** Written and read by the slice's own thread. */
    private boolean inherited;

    Permit(PermitSource call, PermitStore.Lease lease, PermitPool pool, @Nullable Permit lender) {
        this.call = call;
        this.lease = lease;
        this.pool = pool;
        this.lender = lender;
    }

    /** Notes that a nested call may borrow this permit, so that it is not reused for the next slice. */
    public Permit inherit() {
        inherited = true;
        return this;
    }

    /** Whether the next slice of the same call may take this permit over without going through the queue. */
    public boolean isReusable() {
        return !inherited && lender == null && call.limiter.allowsReuse(call);
    }

    /**
     * Reports that a slice of this weight starts now. The holder of a new permit calls this or {@link #release} at
     * once.
     */
    public void start(double weight) {
        lease.start(weight);
    }

    /** Reports that the slice has succeeded. */
    public void succeeded() {
        // The time of a slice that lent its permit includes waits for this very limit.
        if (lease instanceof AdaptiveLease adaptive && loan == null) {
            adaptive.succeeded();
        }
    }

    /** Reports that the slice has timed out. Any thread may call it, and no other outcome is reported afterwards. */
    public void timedOut() {
        if (lease instanceof AdaptiveLease adaptive) {
            adaptive.overloaded(Duration.ZERO);
        }
    }

    /**
     * Reports that the slice has failed. If the service refused it for overload, returns how long the slice has to wait
     * before it asks for another permit; else null. A fixed limit looks for overload only if there are retries.
     *
     * @param refusals how often the same slice was refused before
     * @param hasRetries whether its method has {@code overloadRetries}
     */
    public @Nullable Duration failed(Throwable failure, int refusals, boolean hasRetries) {
        Duration pause = hasRetries || lease instanceof AdaptiveLease ? Overloads.pauseFor(failure) : null;
        if (pause == null) {
            return null;
        }
        long delay;
        if (lease instanceof AdaptiveLease adaptive) {
            call.limiter.pause(pause);
            adaptive.overloaded(pause);
            delay = adaptive.retryDelay(refusals);
        } else {
            // Without a pause, the freed permit would go to one slice after another, and use up the tries of all.
            call.limiter.pause(pause.isZero() ? FIXED_DELAY : pause);
            delay = (long) (FIXED_DELAY.toNanos() * Math.pow(2, refusals));
        }
        return Duration.ofNanos(Math.min(delay, MAX_RETRY_DELAY.toNanos()));
    }

    public void release() {
        call.limiter.release(this);
    }

    /** Returns the permit of the nearest ancestor slice that has one. */
    @Nullable
    Permit outer() {
        return call.ancestor;
    }

    boolean isHeld() {
        return !released;
    }

    boolean isLent() {
        PermitPool opened = loan;
        return opened != null && opened.lent;
    }

    /**
     * Returns the pool that nested calls borrow this permit from. It is made on demand, as most permits are never lent.
     */
    PermitPool loanPool() {
        PermitPool opened = loan;
        if (opened == null) {
            opened = new PermitPool(pool.limitName);
            loan = opened;
        }
        return opened;
    }
}
