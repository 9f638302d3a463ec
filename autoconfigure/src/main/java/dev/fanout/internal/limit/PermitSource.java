package dev.fanout.internal.limit;

import org.jspecify.annotations.Nullable;

/** One call's dealings with a {@link Limiter}: its place in the queue, and the ancestors that it may borrow from. */
public final class PermitSource {

    /** The call. Never invoked under a lock. */
    public interface Owner {

        /** Asks the call to try again, and returns whether it still has a slice to start. */
        boolean wake();

        void refuse(String reason, Throwable cause);
    }

    final Limiter limiter;
    final @Nullable Permit ancestor;
    final Owner owner;

    // Written under the limiter's lock.
    volatile boolean blocked;
    volatile @Nullable Supply queuedFor;
    boolean owed;
    boolean left;
    long waitingSince;
    long invitedAt;

    PermitSource(Limiter limiter, @Nullable Permit ancestor, Owner owner) {
        this.limiter = limiter;
        this.ancestor = ancestor;
        this.owner = owner;
    }

    /** Returns a permit, or null after queueing the call for a wake-up. */
    public @Nullable Permit tryAcquire() {
        return limiter.tryAcquire(this);
    }

    /** Returns a permit for a hedge if one is free and no call waits for it. It never queues the call. */
    public @Nullable Permit tryAcquireSpare() {
        return null;
    }

    /** Whether trying is pointless until the next wake-up. */
    public boolean isBlocked() {
        return blocked;
    }

    /** Called once, when the call ends. Permits that it still holds stay valid. */
    public void leave() {
        limiter.leave(this);
    }
}
