package dev.fanout.aop;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.micrometer.core.annotation.Timed;
import io.micrometer.core.aop.TimedAspect;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.Size;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.AfterReturning;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.AopContext;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;

@Timeout(120)
class AdviceOrderTests {

    private static final List<Integer> THREE = List.of(1, 2, 3);

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "opaque", "frozen"})
    void aspectsOfDefaultOrderEachSeeTheirOwnSlice(String proxies) {
        List<Integer> items = upTo(20_000);
        proxying(proxies).withBean(Echo.class).withBean(SliceAspect.class).run(context -> {
            assertThat(context.getBean(Echo.class).echo(items)).isEqualTo(items);
            SliceAspect aspect = context.getBean(SliceAspect.class);
            assertThat(aspect.mixUps).hasValue(0);
            assertThat(aspect.checks).hasValue(3 * items.size());
        });
    }

    @Test
    void anAspectOrderedBeforeOursSeesTheWholeCall() {
        Apps.runner()
                .withBean(Plain.class)
                .withBean(OuterAspect.class, () -> new OuterAspect(seen))
                .run(context -> {
                    context.getBean(Plain.class).copy(THREE);
                    assertThat(seen).containsExactly(THREE);
                });
    }

    @Test
    void theOrderPropertyMovesOurAdvice() {
        Apps.runner()
                .withPropertyValues("fanout.order=998")
                .withBean(Plain.class)
                .withBean(OuterAspect.class, () -> new OuterAspect(seen))
                .run(context -> {
                    context.getBean(Plain.class).copy(THREE);
                    assertThat(seen).containsExactlyInAnyOrder(List.of(1), List.of(2), List.of(3));
                });
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 1})
    void securityChecksTheWholeCallOnce(int order) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", "USER"));
        Apps.runner()
                .withPropertyValues("fanout.order=" + order)
                .withUserConfiguration(Secured.class)
                .withBean("guard", Guard.class, () -> new Guard(seen))
                .run(context -> {
                    Secured secured = context.getBean(Secured.class);
                    assertThat(secured.copy(THREE)).isEqualTo(THREE);
                    assertThat(seen).containsExactly(THREE, THREE);
                    assertThatThrownBy(() -> secured.copy(List.of(1, 2, 3, 4)))
                            .isInstanceOf(AccessDeniedException.class);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "opaque", "frozen"})
    void validationSeesTheWholeArgumentAndTheWholeResult(String proxies) {
        proxying(proxies)
                .withBean(MethodValidationPostProcessor.class, () -> {
                    MethodValidationPostProcessor validation = new MethodValidationPostProcessor();
                    validation.setProxyTargetClass(true);
                    return validation;
                })
                .withBean(Checked.class)
                .run(context -> {
                    Checked checked = context.getBean(Checked.class);
                    assertThat(checked.takesTwo(List.of(1, 2))).containsExactly(1, 2);
                    assertThatThrownBy(() -> checked.takesTwo(THREE)).isInstanceOf(ConstraintViolationException.class);
                    assertThatThrownBy(() -> checked.takesTwo(List.of()))
                            .isInstanceOf(ConstraintViolationException.class);
                    assertThatThrownBy(() -> checked.givesTwo(THREE)).isInstanceOf(ConstraintViolationException.class);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "opaque", "frozen"})
    void theCacheHoldsTheWholeResult(String proxies) {
        proxying(proxies)
                .withUserConfiguration(Caching.class)
                .withBean(Cached.class)
                .run(context -> {
                    Cached cached = context.getBean(Cached.class);
                    cached.put(THREE);
                    assertThat(context.getBean(CacheManager.class)
                                    .getCache("put")
                                    .get("all")
                                    .get())
                            .isEqualTo(THREE);
                    assertThat(cached.get(THREE)).isEqualTo(THREE).isSameAs(cached.get(THREE));
                });
    }

    @Test
    void anEvictionSeesTheWholeArgument() {
        Apps.runner()
                .withUserConfiguration(Caching.class)
                .withBean(Cached.class)
                .run(context -> {
                    Cached cached = context.getBean(Cached.class);
                    List<Integer> whole = cached.get(THREE);
                    List<Integer> one = cached.get(List.of(1));

                    cached.evict(THREE);

                    assertThat(cached.get(THREE)).isNotSameAs(whole);
                    assertThat(cached.get(List.of(1))).isSameAs(one);
                });
    }

    @Test
    void asyncHandsOffTheWholeCallOnce() {
        AtomicInteger handOffs = new AtomicInteger();
        Apps.runner()
                .withUserConfiguration(AsyncCopier.class)
                .withBean("taskExecutor", Executor.class, () -> task -> {
                    handOffs.incrementAndGet();
                    new Thread(task).start();
                })
                .run(context -> {
                    assertThat(context.getBean(AsyncCopier.class)
                                    .copy(THREE, new CountDownLatch(3))
                                    .get())
                            .isEqualTo(THREE);
                    assertThat(handOffs).hasValue(1);
                });
    }

    @Test
    void resilience4jRepeatsOnlyTheSliceThatFailed() {
        Apps.runner()
                .withUserConfiguration(Resilience4j.class)
                .withBean(Plain.class)
                .run(context -> {
                    assertThat(context.getBean(Plain.class).flaky(THREE, seen::add, new AtomicInteger()))
                            .isEqualTo(THREE);
                    assertThat(seen).containsExactly(1, 2, 2, 3);
                });
    }

    @Test
    void soDoesSpringRetry() {
        Apps.runner().withUserConfiguration(Retried.class).run(context -> {
            assertThat(context.getBean(Retried.class).flaky(THREE, seen::add, new AtomicInteger()))
                    .isEqualTo(THREE);
            assertThat(seen).containsExactly(1, 2, 2, 3);
        });
    }

    @Test
    void aCircuitBreakerCountsEachSlice() {
        Apps.runner()
                .withUserConfiguration(Resilience4j.class)
                .withBean(Plain.class)
                .run(context -> {
                    context.getBean(Plain.class).guarded(THREE);
                    assertThat(context.getBean(CircuitBreakerRegistry.class)
                                    .circuitBreaker("guarded")
                                    .getMetrics()
                                    .getNumberOfSuccessfulCalls())
                            .isEqualTo(3);
                });
    }

    @Test
    void timedCountsEachSlice() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        Apps.runner()
                .withBean(TimedAspect.class, () -> new TimedAspect(meters))
                .withBean(Plain.class)
                .run(context -> {
                    context.getBean(Plain.class).copy(THREE);
                    assertThat(meters.get("copy").timer().count()).isEqualTo(3);
                });
    }

    @Test
    void anExposedProxyReachesTheSlicesAndDoesNotStayOnTheWorker() {
        proxying("exposeProxy")
                .withPropertyValues("fanout.executor.max-threads=1")
                .withBean(Plain.class)
                .run(context -> {
                    Plain plain = context.getBean(Plain.class);
                    assertThat(plain.proxies(THREE))
                            .hasSize(3)
                            .allSatisfy(proxy -> assertThat(proxy).isSameAs(plain));
                    assertThatThrownBy(() ->
                                    context.getBean(FanOut.class).parallel().map(THREE, n -> AopContext.currentProxy()))
                            .hasMessageContaining("Cannot find current proxy");
                });
    }

    private static ApplicationContextRunner proxying(String setting) {
        return setting.equals("plain")
                ? Apps.runner()
                : Apps.runner()
                        .withBean(
                                BeanFactoryPostProcessor.class,
                                () -> beans -> beans.getBeanDefinition(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
                                        .getPropertyValues()
                                        .add(setting, true));
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value();
    }

    static class Echo {
        private final CountDownLatch eightWorkers = new CountDownLatch(8);

        @Tag("echo")
        @Limited(8)
        public List<Integer> echo(List<Integer> items) {
            Latches.meet(eightWorkers);
            return items;
        }
    }

    @Aspect
    static class SliceAspect {
        final AtomicInteger checks = new AtomicInteger();
        final AtomicInteger mixUps = new AtomicInteger();

        @Around("@annotation(tag) && args(items)")
        Object around(ProceedingJoinPoint call, Tag tag, List<Integer> items) throws Throwable {
            Object result = call.proceed();
            check(items, result, tag);
            return result;
        }

        @Before("@annotation(tag) && args(items)")
        void before(JoinPoint call, Tag tag, List<Integer> items) {
            check(items, call.getArgs()[0], tag);
        }

        @AfterReturning(pointcut = "@annotation(tag) && args(items)", returning = "result")
        void after(Tag tag, List<Integer> items, Object result) {
            check(items, result, tag);
        }

        private void check(List<Integer> bound, Object actual, Tag tag) {
            checks.incrementAndGet();
            if (bound.size() != 1 || !bound.equals(actual) || !tag.value().equals("echo")) {
                mixUps.incrementAndGet();
            }
        }
    }

    @Aspect
    @Order(999)
    record OuterAspect(List<Object> seen) {
        @AfterReturning("execution(* dev.fanout.aop..copy(..)) && args(items)")
        void after(List<Integer> items) {
            seen.add(items);
        }
    }

    static class Plain {
        @Timed("copy")
        @Limited(2)
        public List<Integer> copy(List<Integer> items) {
            return items;
        }

        @Retry(name = "flaky")
        @Limited(1)
        public List<Integer> flaky(List<Integer> items, Consumer<Object> attempts, AtomicInteger failures) {
            items.forEach(attempts);
            if (items.contains(2) && failures.getAndIncrement() == 0) {
                throw new IllegalStateException("once");
            }
            return items;
        }

        @CircuitBreaker(name = "guarded")
        @Limited(2)
        public void guarded(List<Integer> items) {}

        @Parallel
        public List<Object> proxies(List<Integer> items) {
            return List.of(AopContext.currentProxy());
        }
    }

    @EnableRetry
    static class Retried {
        @Retryable(backoff = @Backoff(1))
        @Limited(1)
        public List<Integer> flaky(List<Integer> items, Consumer<Object> attempts, AtomicInteger failures) {
            return new Plain().flaky(items, attempts, failures);
        }
    }

    public record Guard(List<Object> seen) {
        public boolean allows(List<Integer> items) {
            seen.add(List.copyOf(items));
            return items.size() <= 3;
        }
    }

    @EnableMethodSecurity
    static class Secured {
        @PreAuthorize("@guard.allows(#items)")
        @PostAuthorize("@guard.allows(#items) && returnObject == #items")
        @Limited(2)
        public List<Integer> copy(List<Integer> items) {
            return items;
        }
    }

    @Validated
    static class Checked {
        @Limited(2)
        public List<Integer> takesTwo(@Size(min = 1, max = 2) List<Integer> items) {
            return items;
        }

        @Limited(2)
        public @Size(max = 2) List<Integer> givesTwo(List<Integer> items) {
            return items;
        }
    }

    @EnableCaching
    static class Caching {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class Cached {
        @CachePut(cacheNames = "put", key = "'all'")
        @Limited(2)
        public List<Integer> put(List<Integer> items) {
            return items;
        }

        @Cacheable("get")
        @Limited(2)
        public List<Integer> get(List<Integer> items) {
            return items;
        }

        @CacheEvict("get")
        @Limited(2)
        public void evict(List<Integer> items) {}
    }

    @EnableAsync
    static class AsyncCopier {
        @Async
        @Limited(3)
        public CompletableFuture<List<Integer>> copy(List<Integer> items, CountDownLatch allThree) {
            Latches.meet(allThree);
            return CompletableFuture.completedFuture(items);
        }
    }
}
