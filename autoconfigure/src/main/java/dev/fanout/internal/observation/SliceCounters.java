package dev.fanout.internal.observation;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.internal.call.EngineListener;
import dev.fanout.internal.job.CallName;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The counters of slices, retries and hedges. A method's first call registers them all, so each starts at zero. */
public final class SliceCounters implements CallObserver {

    private final MeterRegistry registry;
    private final Map<CallName, OfMethod> byMethod = new ConcurrentHashMap<>();

    public SliceCounters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public FanOutListener listenerFor(CallName call) {
        OfMethod known = byMethod.get(call);
        return known != null ? known : byMethod.computeIfAbsent(call, name -> new OfMethod());
    }

    private record Counters(Map<Outcome.State, Counter> slices, Counter retries, Counter hedges) {}

    private Counters register(FanOutCall call) {
        Tags method = Tags.of("class", call.className(), "method", call.methodName());
        Map<Outcome.State, Counter> slices = new EnumMap<>(Outcome.State.class);
        for (Outcome.State state : Outcome.State.values()) {
            Tags tags = method.and("state", state.name().toLowerCase(Locale.ROOT));
            slices.put(state, counter("fanout.slices", "Slices by how they ended", tags));
        }
        return new Counters(
                slices,
                counter("fanout.retries", "Slices that ran again after a refusal for overload", method),
                counter("fanout.hedges", "Further attempts of slices that were slow", method));
    }

    private Counter counter(String name, String description, Tags tags) {
        return Counter.builder(name).description(description).tags(tags).register(registry);
    }

    private final class OfMethod implements EngineListener {

        /** Filled as a listener, where a registry or a {@code MeterFilter} that throws cannot reach the call. */
        private volatile @Nullable Counters counters;

        @Override
        public void callStarted(FanOutCall call) {
            if (counters == null) {
                counters = register(call);
            }
        }

        @Override
        public void sliceRepeated(boolean isHedge) {
            Counters registered = counters;
            if (registered != null) {
                (isHedge ? registered.hedges() : registered.retries()).increment();
            }
        }

        @Override
        public void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {
            count(state, 1);
        }

        @Override
        public void callFinished(FanOutCall call, @Nullable Throwable failure) {
            count(Outcome.State.NOT_STARTED, ((CallStatus) call).notStarted());
        }

        private void count(Outcome.State state, long slices) {
            Counters registered = counters;
            if (registered != null) {
                Objects.requireNonNull(registered.slices().get(state)).increment((double) slices);
            }
        }
    }
}
