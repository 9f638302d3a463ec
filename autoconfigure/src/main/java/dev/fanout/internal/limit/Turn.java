package dev.fanout.internal.limit;

import org.jspecify.annotations.Nullable;

/** One call's dealings with a {@link Gate}: its place in the queue, and the ancestors that it may borrow from. */
public final class Turn {

    /** The call. Never invoked under a lock. */
    public interface Owner {

        /** Asks the call to try again, and returns whether it still has a slice to start. */
        boolean wake();

        void refuse(String reason, Throwable cause);
    }

    final Gate gate;
    final @Nullable Permit ancestor;
    final Owner owner;

    // Written under the gate's lock.
    volatile boolean blocked;
    volatile @Nullable Supply queuedFor;
    boolean owed;
    boolean left;
    long waitingSince;
    long invitedAt;

    Turn(Gate gate, @Nullable Permit ancestor, Owner owner) {
        this.gate = gate;
        this.ancestor = ancestor;
        this.owner = owner;
    }

    /** Returns a permit, or null after queueing the call for a wake-up. */
    public @Nullable Permit tryAcquire() {
        return gate.tryAcquire(this);
    }

    /** Whether trying is pointless until the next wake-up. */
    public boolean isBlocked() {
        return blocked;
    }

    /** Called once, when the call ends. Permits that it still holds stay valid. */
    public void leave() {
        gate.leave(this);
    }
}
