package dev.fanout.autoconfigure;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Limiters;
import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The limits under {@code fanout.limits}. */
@Configuration(proxyBeanMethods = false)
class LimitsConfiguration {

    @Bean
    Limiters fanOutSharedLimits(FanOutProperties properties, Engine engine, ConfigurableBeanFactory beans) {
        Limiters limiters = new Limiters(Map.of(), engine.timer());
        properties.limits().forEach((name, limit) -> {
            LimitDefinition definition = new LimitDefinition(name, limit);
            Duration stallTimeout = definition.stallTimeout();
            limiters.add(name, definition.toStore(beans, engine.timer()), stallTimeout);
        });
        return limiters;
    }
}
