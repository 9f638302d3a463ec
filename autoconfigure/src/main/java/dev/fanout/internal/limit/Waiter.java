package dev.fanout.internal.limit;

import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One call's place in the {@link WaitQueues}. Written under the limiter's lock. */
final class Waiter {

    enum State {
        /** In no queue. */
        IDLE,
        /** In a queue, with no reason to try again until it is woken. */
        BLOCKED,
        /** First in its queue, and woken to take a permit. */
        INVITED,
        /** Did not take a permit in time after its invitation. It has left the queue, but may jump it once. */
        LATE,
        /** Has ended. */
        LEFT
    }

    private final BooleanSupplier wake;
    private final BooleanSupplier hasSliceReady;
    private final BiConsumer<String, Throwable> refuse;

    volatile State state = State.IDLE;
    volatile @Nullable PermitPool queuedFor;
    long queuedAt;
    long invitedAt;
    int permitsHeld;

    /** The permits that the call has got since it last had to wait. A stale reading does no harm. */
    long permitsInARow;

    Waiter(BooleanSupplier wake, BooleanSupplier hasSliceReady, BiConsumer<String, Throwable> refuse) {
        this.wake = wake;
        this.hasSliceReady = hasSliceReady;
        this.refuse = refuse;
    }

    /** Returns whether the call still has a slice to start. */
    boolean wake() {
        return wake.getAsBoolean();
    }

    boolean hasSliceReady() {
        return hasSliceReady.getAsBoolean();
    }

    void refuse(String reason, Throwable cause) {
        refuse.accept(reason, cause);
    }

    boolean isBlocked() {
        return state == State.BLOCKED;
    }
}
