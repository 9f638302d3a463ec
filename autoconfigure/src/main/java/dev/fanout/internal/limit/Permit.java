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

    /** How long a service is given to make room, where the limit does not measure it. */
    private static final Duration FIXED_DELAY = Duration.ofMillis(50);

    private static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(1);

    final PermitSource call;
    final PermitStore.Lease lease;

    /** Where it came from. */
    final Supply supply;

    /** The ancestor's permit, if this one is borrowed. */
    final @Nullable Permit lender;

    // Written under the limiter's lock.
    volatile boolean released;
    volatile @Nullable Supply loan;

    /** Written and read by the slice's own thread. */
    private boolean inherited;

    Permit(PermitSource call, PermitStore.Lease lease, Supply supply, @Nullable Permit lender) {
        this.call = call;
        this.lease = lease;
        this.supply = supply;
        this.lender = lender;
    }

    /** Notes that a nested call knows this permit, which ties it to the current slice. */
    public Permit inherit() {
        inherited = true;
        return this;
    }

    /** Whether the next slice of the same call may take this permit over without going through the queue. */
    public boolean isReusable() {
        return !inherited && lender == null && call.limiter.allowsReuse(call);
    }

    /** Says that a slice of this weight starts under the permit now. Unless it is released first, this follows at once. */
    public void start(double weight) {
        lease.start(weight);
    }

    /** Says that the slice has succeeded. */
    public void succeeded() {
        // The time of a slice that lent its permit includes waits for this very limit.
        if (lease instanceof AdaptiveLease adaptive && loan == null) {
            adaptive.succeeded();
        }
    }

    /** Says that the slice has run past its timeout. It may be said on any thread, and nothing else is said after it. */
    public void timedOut() {
        if (lease instanceof AdaptiveLease adaptive) {
            adaptive.overloaded(Duration.ZERO);
        }
    }

    /**
     * Says that the slice has failed. If the service refused it for overload, returns how long the slice has to wait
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
        Supply opened = loan;
        return opened != null && opened.lent;
    }

    /** Returns the supply that nested calls borrow this permit from. Most permits never need one. */
    Supply openLoan() {
        Supply opened = loan;
        if (opened == null) {
            opened = new Supply(supply.limitName);
            loan = opened;
        }
        return opened;
    }
}
