package dev.fanout.aop;

import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerAspect;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.fallback.configure.FallbackConfiguration;
import io.github.resilience4j.spring6.retry.configure.RetryAspect;
import io.github.resilience4j.spring6.retry.configure.RetryConfigurationProperties;
import io.github.resilience4j.spring6.spelresolver.SpelResolver;
import java.time.Duration;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Resilience4j's retry and circuit breaker aspects at their default orders. */
@Configuration(proxyBeanMethods = false)
@Import(FallbackConfiguration.class)
class Resilience4j {

    @Bean
    RetryAspect retryAspect(FallbackExecutor fallbacks, SpelResolver resolver) {
        RetryRegistry retries = RetryRegistry.of(
                RetryConfig.custom().waitDuration(Duration.ofMillis(1)).build());
        return new RetryAspect(new RetryConfigurationProperties(), retries, List.of(), fallbacks, resolver, null);
    }

    @Bean
    CircuitBreakerRegistry breakers() {
        return CircuitBreakerRegistry.ofDefaults();
    }

    @Bean
    CircuitBreakerAspect breakerAspect(
            CircuitBreakerRegistry breakers, FallbackExecutor fallbacks, SpelResolver resolver) {
        return new CircuitBreakerAspect(
                new CircuitBreakerConfigurationProperties(), breakers, List.of(), fallbacks, resolver);
    }
}
