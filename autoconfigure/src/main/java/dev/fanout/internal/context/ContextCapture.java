package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Captures a caller's context, with a carrier for each library that is present.
 *
 * <p>Task decorators run inside the carriers, so they can add to the context and whatever they leave of it is removed.
 * The authentication is set once more inside them, as they tend to hand over the caller's own {@code SecurityContext}.
 */
public final class ContextCapture {

    private final Supplier<List<Carrier<?>>> carriers;
    private final List<Carrier<?>> security;
    private final @Nullable UnaryOperator<Runnable> decorator;

    /** For use without an application: carries all that needs no bean. */
    public ContextCapture() {
        this(BeanLookup.NONE, null);
    }

    public ContextCapture(BeanLookup beans, @Nullable UnaryOperator<Runnable> decorator) {
        this.decorator = decorator;
        this.security = Library.SECURITY.isPresent() ? SecurityCarrier.forEachStrategy(beans) : List.of();
        List<Carrier<?>> builtIn = new ArrayList<>(List.of(new ClassLoaderCarrier(), new MdcCarrier()));
        builtIn.addAll(security);
        if (Library.SPRING_CONTEXT.isPresent()) {
            builtIn.add(new LocaleCarrier());
        }
        if (Library.SPRING_WEB.isPresent()) {
            builtIn.add(new RequestCarrier());
            builtIn.add(Creations.carrier());
        }
        if (Library.OBSERVATION.isPresent()) {
            builtIn.add(new ObservationCarrier());
        }
        this.carriers = Library.CONTEXT_PROPAGATION.isPresent() ? new Accessors(builtIn, beans) : () -> builtIn;
    }

    /**
     * Captures this thread's context. If an accessor or a decorator throws, running in the context throws that, so the
     * call fails in the same way as if it had happened on a worker.
     *
     * @param threads the most threads that will run in the context at once
     * @param blocking whether the caller waits for the results
     */
    public CallContext capture(int threads, boolean blocking) {
        try {
            Snapshot snapshot = new Snapshot(carriers.get(), blocking);
            if (decorator == null) {
                return snapshot;
            }
            Decoration decoration = new Decoration(decorator, threads);
            Snapshot authentication = new Snapshot(security, blocking);
            return slices -> snapshot.run(() -> decoration.run(() -> authentication.run(slices)));
        } catch (RuntimeException failure) {
            return slices -> {
                throw failure;
            };
        }
    }
}
