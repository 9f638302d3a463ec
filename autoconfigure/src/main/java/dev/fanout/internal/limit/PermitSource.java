package dev.fanout.internal.limit;

import org.jspecify.annotations.Nullable;

/** Where one call gets its permits: from a {@link Limiter}, or by borrowing that of an ancestor slice. */
public final class PermitSource {

    /** The call. Never invoked under a lock. */
    public interface Owner {

        /** Asks the call to try again, and returns whether it still has a slice to start. */
        boolean wake();

        /** Whether a slice or a retry could start, given a slot and a permit. */
        boolean hasSliceReady();

        void refuse(String reason, Throwable cause);
    }

    final Limiter limiter;
    final @Nullable Permit ancestor;
    final Waiter waiter;

    PermitSource(Limiter limiter, @Nullable Permit ancestor, Owner owner) {
        this.limiter = limiter;
        this.ancestor = ancestor;
        this.waiter = new Waiter(owner::wake, owner::hasSliceReady, owner::refuse);
    }

    /** Returns a permit, or null after queueing the call for a wake-up. */
    public @Nullable Permit tryAcquire() {
        return limiter.tryAcquire(this);
    }

    /** Returns a permit for a hedge if one is free and no call waits for it. It never queues the call. */
    public @Nullable Permit tryAcquireSpare() {
        return limiter.tryAcquireSpare(this);
    }

    /** Whether trying is pointless until the next wake-up. */
    public boolean isBlocked() {
        return waiter.isBlocked();
    }

    /**
     * Returns how many threads to wake for the call: the number of permits that it has got since it last waited, and at
     * least one. Most waits end with a single free permit, so more threads would only block again.
     */
    public long worthTrying() {
        return Math.max(1, waiter.permitsInARow);
    }

    /** Called once, when the call ends. Permits that it still holds stay valid. */
    public void leave() {
        limiter.leave(this);
    }
}
