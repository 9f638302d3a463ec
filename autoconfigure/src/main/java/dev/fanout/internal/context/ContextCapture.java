package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/**
 * Captures a caller's context.
 *
 * <p>From the outside in, a worker gets the application's own thread-locals, what the carriers hold, and then the task
 * decorators. So these can add to the context, and whatever they leave of it is removed. The authentication is set once
 * more inside them, as they tend to hand over the caller's own {@code SecurityContext}.
 */
public final class ContextCapture {

    /** Adds the application's own state to the rest of a caller's context. */
    @FunctionalInterface
    public interface Application {

        /** With {@code mayCarryMore}, an accessor or a decorator in {@code inner} may carry some of that state. */
        CallContext around(CallContext inner, boolean mayCarryMore, boolean blocking);
    }

    private final List<Carrier<?>> builtIn;
    private final Supplier<List<Carrier<?>>> carriers;
    private final List<SecurityCarrier> security;
    private final @Nullable UnaryOperator<Runnable> decorator;
    private final Application application;

    /** For use without an application: carries all that needs no bean. */
    public ContextCapture() {
        this(BeanLookup.NONE, null, (inner, mayCarryMore, blocking) -> inner);
    }

    public ContextCapture(BeanLookup beans, @Nullable UnaryOperator<Runnable> decorator, Application application) {
        this.decorator = decorator;
        this.application = application;
        this.security = Library.SECURITY.isPresent() ? SecurityCarrier.forEachStrategy(beans) : List.of();
        this.builtIn = Carriers.of(beans, security);
        this.carriers = Library.CONTEXT_PROPAGATION.isPresent() ? new Accessors(builtIn, beans) : () -> builtIn;
    }

    /**
     * Captures this thread's context. If an accessor or a decorator throws, running in the context throws that, so the
     * call fails in the same way as if it had happened on a worker.
     *
     * @param threads how many threads are sure to run in the context at once
     * @param blocking whether the caller waits for the results
     */
    public CallContext capture(int threads, boolean blocking) {
        try {
            Snapshot snapshot = new Snapshot(carriers.get(), blocking);
            boolean mayCarryMore = decorator != null || snapshot.hasValueAfter(builtIn.size());
            CallContext context =
                    application.around(withSubjectAndDecorators(snapshot, threads, blocking), mayCarryMore, blocking);
            return blocking || security.isEmpty()
                    ? context
                    : new PublisherContext(context, security, () -> capture(threads, false));
        } catch (RuntimeException failure) {
            return slices -> {
                throw failure;
            };
        }
    }

    private CallContext withSubjectAndDecorators(Snapshot snapshot, int threads, boolean blocking) {
        JaasSubject subject = new JaasSubject(Subject.current());
        if (decorator == null) {
            return slices -> subject.run(() -> snapshot.run(slices));
        }
        Decoration decoration = new Decoration(decorator, threads);
        Snapshot authentication = new Snapshot(security, blocking);
        return slices -> subject.run(() -> snapshot.run(() -> decoration.run(() -> authentication.run(slices))));
    }
}
