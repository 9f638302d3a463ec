package dev.fanout.observability;

import dev.fanout.autoconfigure.FanOutObservabilityAutoConfiguration;
import dev.fanout.testing.Apps;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

final class Observed {

    private Observed() {}

    static ApplicationContextRunner runner() {
        return Apps.runner().withConfiguration(AutoConfigurations.of(FanOutObservabilityAutoConfiguration.class));
    }
}
