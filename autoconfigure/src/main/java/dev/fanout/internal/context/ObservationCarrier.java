package dev.fanout.internal.context;

import io.micrometer.observation.NullObservation;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

/** Carries the current observation, and with it the current span. */
final class ObservationCarrier implements Carrier<Observation> {

    /** All registries keep the current scope in one thread-local, so any will do for reading it. */
    private final ObservationRegistry registry = ObservationRegistry.create();

    @Override
    public @Nullable Observation capture(boolean blocking) {
        return registry.getCurrentObservation();
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // Closed as the current scope.
    public Undo install(@Nullable Observation observation) {
        Observation.Scope own = registry.getCurrentObservationScope();
        try {
            if (observation != null) {
                observation.openScope();
            } else if (own != null) {
                new NullObservation(own.getCurrentObservation().getObservationRegistry())
                        .start()
                        .openScope();
            }
        } catch (RuntimeException | Error failure) {
            registry.setCurrentObservationScope(own);
            throw failure;
        }
        return () -> closeDownTo(own);
    }

    /** Closes the scopes that slices left open as well, innermost first, so that handlers can clean up too. */
    @SuppressWarnings("ReferenceEquality")
    private void closeDownTo(Observation.@Nullable Scope own) {
        try {
            Observation.Scope scope = registry.getCurrentObservationScope();
            while (scope != null && scope != own) {
                scope.close();
                scope = scope.getPreviousObservationScope();
            }
        } finally {
            registry.setCurrentObservationScope(own);
        }
    }
}
