package dev.fanout.internal.observation;

import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.internal.engine.Engine;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;

/** The gauges of the executor and of each shared limit. They are read at a scrape, and cost a call nothing. */
public final class LoadGauges {

    private LoadGauges() {}

    public static void register(Engine engine, SharedLimits limits, MeterRegistry registry) {
        Gauge.builder("fanout.executor.active", engine, Engine::activeThreads)
                .description("Threads that are running slices")
                .register(registry);
        Gauge.builder("fanout.executor.waiting", engine, Engine::waitingCalls)
                .description("Calls that could start a slice if they had a thread")
                .register(registry);
        for (String name : limits.names()) {
            Gauge.builder("fanout.limit.active", limits.get(name), SharedLimit::inFlight)
                    .description("Permits of a shared limit that this instance holds")
                    .tag("name", name)
                    .register(registry);
            Gauge.builder("fanout.limit.concurrency", limits.get(name), SharedLimit::concurrency)
                    .description("The present concurrency of a shared limit on this instance")
                    .tag("name", name)
                    .register(registry);
            Gauge.builder("fanout.limit.waiting", limits.get(name), SharedLimit::waiting)
                    .description("Calls of this instance that wait for a permit of a shared limit")
                    .tag("name", name)
                    .register(registry);
        }
    }
}
