package dev.fanout.internal.observation;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.internal.call.EngineListener;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** The {@code fanout.call} observation of one call, current on every thread that runs its slices. */
public final class CallObservation implements EngineListener {

    private final ObservationRegistry registry;

    /** Set before any other thread can see the call, and only if every handler has accepted the start. */
    private @Nullable Observation observation;

    public CallObservation(ObservationRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void callStarted(FanOutCall call) {
        Observation started = Observation.start("fanout.call", () -> contextOf(call), registry);
        observation = started.isNoop() ? null : started;
    }

    /** The tags go into the context first, so that an {@code ObservationPredicate} can choose by them. */
    private static Observation.Context contextOf(FanOutCall call) {
        return new Observation.Context()
                .addLowCardinalityKeyValue(KeyValue.of("class", call.className()))
                .addLowCardinalityKeyValue(KeyValue.of("method", call.methodName()))
                .addLowCardinalityKeyValue(KeyValue.of("mode", call.mode()))
                .addLowCardinalityKeyValue(serialOf(call));
    }

    @Override
    public AutoCloseable openScope() {
        return observation == null ? Observation.Scope.NOOP : observation.openScope();
    }

    @Override
    public void callFinished(FanOutCall call, @Nullable Throwable failure) {
        if (observation == null) {
            return;
        }
        try {
            observation.lowCardinalityKeyValue("outcome", outcomeOf(failure)).lowCardinalityKeyValue(serialOf(call));
            if (failure != null && !(failure instanceof CancellationException)) {
                recordError(observation, failure);
            }
        } finally {
            observation.stop();
        }
    }

    /** It is read again at the end, as a call may move to its caller's thread after it has started. */
    private static KeyValue serialOf(FanOutCall call) {
        return KeyValue.of("serial", ((CallStatus) call).serial());
    }

    private static String outcomeOf(@Nullable Throwable failure) {
        if (failure == null) {
            return "success";
        }
        if (failure instanceof FanOutTimeoutException) {
            return "timeout";
        }
        return failure instanceof CancellationException ? "cancelled" : "failure";
    }

    /**
     * A tracer copies the messages of the error that it is told of into the span, and a slice's exception may well
     * quote its item. So it is told of a stand-in. The timer reads only the error's class, at the stop.
     */
    private static void recordError(Observation observation, Throwable failure) {
        FanOutException standIn =
                new FanOutException("The call failed with " + failure.getClass().getName());
        standIn.setStackTrace(failure.getStackTrace());
        observation.error(standIn);
        observation.getContext().setError(failure);
    }
}
