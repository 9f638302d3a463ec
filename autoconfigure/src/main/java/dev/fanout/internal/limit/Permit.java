package dev.fanout.internal.limit;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A slice's place under a shared limit. It can be lent to one nested slice at a time, and goes back to the store only
 * when its own slice and that borrower have both ended.
 */
public final class Permit {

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
    public void succeeded() {}

    /** Says that the slice has run past its timeout. It may be said on any thread, and nothing else is said after it. */
    public void timedOut() {}

    /**
     * Says that the slice has failed. If the service refused it for overload, returns how long the slice has to wait
     * before it asks for another permit; else null.
     *
     * @param refusals how often the same slice was refused before
     * @param hasRetries whether its method has {@code overloadRetries}
     */
    public @Nullable Duration failed(Throwable failure, int refusals, boolean hasRetries) {
        return null;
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
