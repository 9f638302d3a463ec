package dev.fanout.internal.job;

import dev.fanout.FanOutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the engine asks about the transaction of the thread that makes a call. */
public interface Transactions {

    /** Returns this thread's transaction or session, if it has one that the job needs and another thread could not share. */
    @Nullable
    CallerBound current(Job job);

    /**
     * Keeps a call's slices away from this thread's transaction. The engine runs them inside the returned context,
     * never on this thread, awaits them all, and then calls its {@code finish} on this thread. Asked for every blocking
     * call, as one that a fenced slice makes is fenced too.
     *
     * @param onTouch fails the call; may be told on any thread, and more than once
     * @return null if the job needs no fence, or if none can be kept, so that {@code FENCE} acts as {@code JOIN}
     */
    default @Nullable CallContext fence(Job job, Consumer<FanOutException> onTouch) {
        return null;
    }

    /** Makes lazy loads through this thread's sessions fail on other threads, until the context's {@code finish}. */
    default CallContext detach(Job job) {
        return CallContext.NONE;
    }

    /** Returns the job to run on workers in this one's place, so that no change to an entity which they return is lost unseen. */
    default Job watchResults(Job job) {
        return job;
    }

    /** Returns the fence that this thread's slice is in, for the slices of a stream, future or reactive call of its own. */
    default @Nullable CallContext enclosingFence() {
        return null;
    }
}
