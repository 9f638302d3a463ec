package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.context.ContextCapture;
import dev.fanout.internal.context.application.ApplicationState;
import dev.fanout.internal.engine.Surroundings;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.observation.CallObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;

/** What a Spring application adds to each call. */
final class ApplicationSurroundings implements Surroundings {

    private final LazyBeanCreation lazyBeans;
    private final Supplier<ContextCapture> context;
    private final Supplier<List<CallObserver>> observers;
    private final Supplier<List<FanOutListener>> listeners;

    ApplicationSurroundings(Collaborators collaborators, LazyBeanCreation lazyBeans) {
        this.lazyBeans = lazyBeans;
        this.context = collaborators.cachedAfterStartUp(() -> contextCapture(collaborators));
        this.observers = collaborators.cachedAfterStartUp(() -> collaborators.all(CallObserver.class));
        this.listeners = collaborators.cachedAfterStartUp(() -> collaborators.all(FanOutListener.class));
    }

    private static ContextCapture contextCapture(Collaborators collaborators) {
        List<TaskDecorator> decorators = collaborators.all(TaskDecorator.class);
        return new ContextCapture(
                collaborators,
                decorators.isEmpty() ? null : new CompositeTaskDecorator(decorators)::decorate,
                collaborators.all(ApplicationState.class).getFirst());
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        CallerBound bound = blocking ? lazyBeans.current() : null;
        return bound != null ? CallContext.onlyOnCaller(bound) : context.get().capture(threads, blocking);
    }

    /** The metrics come first, so that they do not time a listener. */
    @Override
    public List<FanOutListener> listenersFor(CallName call) {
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
