package dev.fanout.internal.reactor;

import dev.fanout.internal.context.Library;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.function.Supplier;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Moves the current observation between the thread, where the engine has it, and the Reactor context, where WebFlux
 * and {@code WebClient} have it.
 */
final class ObservationRelay {

    /** The key of {@code ObservationThreadLocalAccessor}, which cannot be loaded without context-propagation. */
    private static final String KEY = "micrometer.observation";

    private ObservationRelay() {}

    /** Starts a call as a child of the subscriber's observation. */
    static <T> T underSubscriber(ContextView context, Supplier<T> start) {
        return context.hasKey(KEY) ? context.<Observation>get(KEY).scoped(start) : start.get();
    }

    /** Returns the context for a slice that this thread subscribes to, with the call's observation in it. */
    static ContextView withCurrent(ContextView context) {
        Object current = Library.OBSERVATION.isPresent() ? Registry.ANY.getCurrentObservation() : null;
        return current == null ? context : Context.of(context).put(KEY, current);
    }

    /** All registries keep the current observation in one thread-local. */
    private static final class Registry {
        static final ObservationRegistry ANY = ObservationRegistry.create();
    }
}
