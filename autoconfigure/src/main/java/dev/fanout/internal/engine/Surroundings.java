package dev.fanout.internal.engine;

import dev.fanout.FanOutListener;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import java.util.List;

/** What the engine asks of the application around it, other than about transactions. */
public interface Surroundings {

    /**
     * Captures this thread's context.
     *
     * @param threads how many threads are sure to be of use at once; more may run in the context later
     * @param blocking whether the caller waits for the results
     */
    CallContext capture(int threads, boolean blocking);

    /** Returns who is to hear of a call that is about to start. */
    List<? extends FanOutListener> listenersFor(CallName call);
}
