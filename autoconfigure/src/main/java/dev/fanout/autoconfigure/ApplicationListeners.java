package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.engine.RunningCall;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.function.SingletonSupplier;

/** Who hears of a call. The beans are looked up at the first one, as a listener may itself depend on the engine. */
final class ApplicationListeners {

    private final SingletonSupplier<List<FanOutListener>> beans;

    ApplicationListeners(ObjectProvider<FanOutListener> listeners) {
        this.beans = SingletonSupplier.of(() -> listeners.orderedStream().toList());
    }

    List<FanOutListener> of(RunningCall call) {
        return beans.obtain();
    }
}
