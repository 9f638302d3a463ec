package dev.fanout.autoconfigure;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Gates;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.limit.Rate;
import java.util.HashMap;
import java.util.Map;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The limits under {@code fanout.limits}. */
@Configuration(proxyBeanMethods = false)
class LimitsConfiguration {

    @Bean
    Gates fanOutSharedLimits(FanOutProperties properties, Engine engine) {
        Map<String, PermitStore> stores = new HashMap<>();
        properties
                .limits()
                .forEach((name, limit) -> stores.put(
                        name,
                        new LocalPermitStore(
                                limit.concurrency() == null ? PermitStore.UNBOUNDED : limit.concurrency(),
                                limit.rate() == null ? null : Rate.parse(limit.rate()),
                                engine.timer())));
        return new Gates(stores, engine.timer());
    }
}
