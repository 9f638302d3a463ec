package dev.fanout.autoconfigure;

import dev.fanout.SharedLimits;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.observation.CallObservation;
import dev.fanout.internal.observation.CallObserver;
import dev.fanout.internal.observation.FanOutEndpoint;
import dev.fanout.internal.observation.LimitChanges;
import dev.fanout.internal.observation.LoadGauges;
import dev.fanout.internal.observation.SliceCounters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adds the observation, the meters and the Actuator endpoint, each where the application has what it needs. */
@AutoConfiguration(
        after = FanOutAutoConfiguration.class,
        afterName = {
            // Boot 4
            "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration",
            "org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration",
            // Boot 3.5
            "org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration",
            "org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration"
        })
@ConditionalOnBean(Engine.class)
public final class FanOutObservabilityAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObservationRegistry.class)
    @ConditionalOnSingleCandidate(ObservationRegistry.class)
    static class ObservationConfiguration {

        @Bean
        CallObserver fanOutCallObservations(ObservationRegistry registry) {
            return call -> new CallObservation(registry);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    @ConditionalOnSingleCandidate(MeterRegistry.class)
    static class MetersConfiguration {

        @Bean
        CallObserver fanOutSliceCounters(MeterRegistry registry) {
            return new SliceCounters(registry);
        }

        /** Not a {@code MeterBinder}, which only Actuator would bind. */
        @Bean
        SmartInitializingSingleton fanOutLoadGauges(Engine engine, SharedLimits limits, MeterRegistry registry) {
            return () -> LoadGauges.register(engine, limits, registry);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class EndpointConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint
        FanOutEndpoint fanOutEndpoint(Engine engine, MethodPlans plans, SharedLimits limits) {
            return new FanOutEndpoint(engine, plans, limits);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        @ConditionalOnProperty(name = "management.endpoint.fanout.access", havingValue = "unrestricted")
        LimitChanges fanOutLimitChanges(SharedLimits limits) {
            return new LimitChanges(limits);
        }
    }
}
