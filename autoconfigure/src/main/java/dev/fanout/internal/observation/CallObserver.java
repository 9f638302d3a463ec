package dev.fanout.internal.observation;

import dev.fanout.FanOutListener;
import dev.fanout.internal.job.CallName;

/** A bean that picks a listener for each call, so that slices pay for no look-up. */
@FunctionalInterface
public interface CallObserver {

    /** Called on the thread that starts the call. It runs no user code, as nothing guards the call against it. */
    FanOutListener listenerFor(CallName call);
}
