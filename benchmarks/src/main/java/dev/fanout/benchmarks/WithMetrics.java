package dev.fanout.benchmarks;

import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.util.Assert;

/** Calls in an application with Boot's metrics. Loaded only where Micrometer is on the class path. */
final class WithMetrics {

    private WithMetrics() {}

    static Call call(Job job) {
        MeterRegistry registry = Fanouts.application(job).getBean(MeterRegistry.class);
        return job.mapping(Fanouts.service(job)).alsoChecking(() -> {
            Assert.state(!registry.find("fanout.call").timers().isEmpty(), "No call was timed");
            Assert.state(!registry.find("fanout.slices").meters().isEmpty(), "No slice was counted");
        });
    }
}
