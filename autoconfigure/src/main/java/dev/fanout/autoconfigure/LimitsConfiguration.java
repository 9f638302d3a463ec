package dev.fanout.autoconfigure;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.limit.PermitStore;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The limits under {@code fanout.limits}. */
@Configuration(proxyBeanMethods = false)
class LimitsConfiguration {

    @Bean
    Limiters fanOutSharedLimits(FanOutProperties properties, Engine engine, ConfigurableBeanFactory beans) {
        Map<String, PermitStore> stores = new HashMap<>();
        properties
                .limits()
                .forEach((name, limit) ->
                        stores.put(name, new LimitDefinition(name, limit).toStore(beans, engine.timer())));
        return new Limiters(stores, engine.timer());
    }
}
