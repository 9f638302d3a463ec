package dev.fanout.internal.engine;

import dev.fanout.FanOutListener;
import java.util.List;

/** What the engine asks of the application around it. */
public interface Surroundings {

    /** Whether this thread has a transaction, or a session, that another thread could not share. */
    boolean inTransaction();

    /**
     * Captures this thread's context.
     *
     * @param threads the most threads that will run in it at once
     * @param blocking whether the caller waits for the results
     */
    CallContext capture(int threads, boolean blocking);

    /** Returns who is to hear of a call that is about to start. Each may be a {@link LaneScope} or a {@link SliceCounter}. */
    List<? extends FanOutListener> listenersFor(RunningCall call);
}
