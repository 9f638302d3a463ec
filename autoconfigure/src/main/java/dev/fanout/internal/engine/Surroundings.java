package dev.fanout.internal.engine;

import dev.fanout.FanOutListener;
import dev.fanout.internal.job.CallContext;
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

    /** Returns who is to hear of a call that is about to start. Each may be a {@link LaneScope} or a {@link SliceCounter}. */
    List<? extends FanOutListener> listenersFor(RunningCall call);
}
