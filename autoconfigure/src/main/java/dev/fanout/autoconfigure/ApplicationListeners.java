package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.engine.RunningCall;
import dev.fanout.internal.observation.CallObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;

/**
 * Who hears of a call. A call never creates a listener, which may depend on the very bean that is making the call. So
 * while beans are being created, a call is heard by those that are ready.
 */
final class ApplicationListeners implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private volatile @Nullable Found all;

    private @Nullable ObjectProvider<FanOutListener> unmanaged;

    /** Goes once the engine takes this class as a bean. */
    @SuppressWarnings("NullAway")
    ApplicationListeners(ObjectProvider<FanOutListener> listeners) {
        this.beans = null;
        this.unmanaged = listeners;
    }

    ApplicationListeners(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void afterSingletonsInstantiated() {
        all = new Found(ordered(CallObserver.class), ordered(FanOutListener.class));
    }

    List<FanOutListener> of(RunningCall call) {
        if (all == null && unmanaged != null) {
            all = new Found(List.of(), unmanaged.orderedStream().toList());
        }
        Found found = all;
        return (found != null ? found : new Found(ready(CallObserver.class), ready(FanOutListener.class))).of(call);
    }

    private <T> List<T> ordered(Class<T> type) {
        return beans.getBeanProvider(type).orderedStream().toList();
    }

    private <T> List<T> ready(Class<T> type) {
        return Stream.of(beans.getBeanNamesForType(type, false, false))
                .filter(beans::containsSingleton)
                .map(name -> beans.getBean(name, type))
                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                .toList();
    }

    private record Found(List<CallObserver> observers, List<FanOutListener> listeners) {

        List<FanOutListener> of(RunningCall call) {
            if (observers.isEmpty()) {
                return listeners;
            }
            List<FanOutListener> audience = new ArrayList<>(observers.size() + listeners.size());
            for (CallObserver observer : observers) {
                audience.add(observer.listenerFor(call));
            }
            audience.addAll(listeners);
            return audience;
        }
    }
}
