package dev.fanout.internal.limit;

import org.jspecify.annotations.Nullable;

/**
 * A slice's place under a shared limit. It can be lent to one nested slice at a time, and goes back to the store only
 * when its own slice and that borrower have both ended.
 */
public final class Permit implements Supply {

    final Turn turn;
    final PermitStore.Lease lease;

    /** The ancestor's permit that this one stands on, if it is borrowed. */
    final @Nullable Permit lender;

    // Written under the gate's lock.
    volatile boolean finished;
    boolean lent;

    /** Written and read by the slice's own thread. */
    private boolean inherited;

    Permit(Turn turn, PermitStore.Lease lease, @Nullable Permit lender) {
        this.turn = turn;
        this.lease = lease;
        this.lender = lender;
    }

    /** Notes that a nested call knows this permit, which ties it to the current slice. */
    public Permit inherit() {
        inherited = true;
        return this;
    }

    /** Whether the next slice of the same call may take this permit over without going through the queue. */
    public boolean isReusable() {
        return !inherited && lender == null && turn.gate.allowsReuse(turn);
    }

    public void release() {
        turn.gate.release(this);
    }

    /** Returns the permit of the nearest ancestor slice that has one. */
    @Nullable
    Permit outer() {
        return turn.ancestor;
    }
}
