package dev.fanout.internal.engine;

import dev.fanout.FanOutCall;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;

/** What metrics and the endpoint see of a call. */
public interface RunningCall extends FanOutCall {

    CallName name();

    CallSettings settings();

    @Override
    default String className() {
        return name().className();
    }

    @Override
    default String methodName() {
        return name().methodName();
    }

    @Override
    default String mode() {
        return settings().mode().label();
    }

    /** Returns the number of slices in flight. */
    int running();

    Wait waitingFor();

    /** Why a call is not starting another slice. */
    enum Wait {
        SHARED_LIMIT,
        THREAD,
        /** Its own limit is reached, or the slices that are left depend on running ones. */
        RUNNING_SLICES,
        /** For its lazy input, or for its results to be read. */
        CALLER
    }
}
