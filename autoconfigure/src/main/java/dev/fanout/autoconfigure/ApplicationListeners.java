package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.engine.RunningCall;
import dev.fanout.internal.observation.CallObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Who hears of a call: the metrics first, so that they do not time a listener, and then the user's beans. */
final class ApplicationListeners {

    private final Supplier<List<CallObserver>> observers;
    private final Supplier<List<FanOutListener>> listeners;

    ApplicationListeners(Collaborators collaborators) {
        this.observers = collaborators.settled(() -> collaborators.all(CallObserver.class));
        this.listeners = collaborators.settled(() -> collaborators.all(FanOutListener.class));
    }

    List<FanOutListener> of(RunningCall call) {
        List<CallObserver> observing = observers.get();
        if (observing.isEmpty()) {
            return listeners.get();
        }
        List<FanOutListener> all = new ArrayList<>();
        for (CallObserver observer : observing) {
            all.add(observer.listenerFor(call));
        }
        all.addAll(listeners.get());
        return all;
    }
}
