package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.context.ContextCapture;
import dev.fanout.internal.engine.CallContext;
import dev.fanout.internal.engine.RunningCall;
import dev.fanout.internal.engine.Surroundings;
import dev.fanout.internal.transaction.CallerTransaction;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;

/** What a Spring application adds to each call. */
final class ApplicationSurroundings implements Surroundings {

    private final Supplier<ContextCapture> context;
    private final ApplicationListeners listeners;

    ApplicationSurroundings(Collaborators collaborators, ApplicationListeners listeners) {
        this.context = collaborators.settled(() -> contextCapture(collaborators));
        this.listeners = listeners;
    }

    private static ContextCapture contextCapture(Collaborators collaborators) {
        List<TaskDecorator> decorators = collaborators.all(TaskDecorator.class);
        return new ContextCapture(
                collaborators, decorators.isEmpty() ? null : new CompositeTaskDecorator(decorators)::decorate);
    }

    @Override
    public boolean inTransaction() {
        return CallerTransaction.exists();
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        return context.get().capture(threads, blocking);
    }

    @Override
    public List<? extends FanOutListener> listenersFor(RunningCall call) {
        return listeners.of(call);
    }
}
