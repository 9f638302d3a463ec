package dev.fanout.internal.observation;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.internal.engine.RunningCall;
import dev.fanout.internal.engine.SliceCounter;
import dev.fanout.internal.job.CallName;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code fanout.slices} counters. A method's first call registers one for every state, so each starts at zero. */
public final class SliceCounters implements CallObserver {

    private final MeterRegistry registry;
    private final Map<CallName, OfMethod> byMethod = new ConcurrentHashMap<>();

    public SliceCounters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public FanOutListener listenerFor(RunningCall call) {
        OfMethod known = byMethod.get(call.name());
        return known != null ? known : byMethod.computeIfAbsent(call.name(), name -> new OfMethod());
    }

    private Counter register(FanOutCall call, Outcome.State state) {
        return Counter.builder("fanout.slices")
                .description("Slices by how they ended")
                .tag("class", call.className())
                .tag("method", call.methodName())
                .tag("state", state.name().toLowerCase(Locale.ROOT))
                .register(registry);
    }

    private final class OfMethod implements FanOutListener, SliceCounter {

        /** Filled as a listener, where a registry or a {@code MeterFilter} that throws cannot reach the call. */
        private volatile Counter @Nullable [] byState;

        @Override
        public void callStarted(FanOutCall call) {
            if (byState == null) {
                byState = Stream.of(Outcome.State.values())
                        .map(state -> register(call, state))
                        .toArray(Counter[]::new);
            }
        }

        @Override
        @SuppressWarnings("EnumOrdinal")
        public void count(Outcome.State state, long slices) {
            Counter[] counters = byState;
            if (counters != null) {
                counters[state.ordinal()].increment((double) slices);
            }
        }
    }
}
