package dev.fanout.startup;

import static dev.fanout.testing.Refusals.assertRefusal;
import static dev.fanout.testing.Tenant.TENANT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutProperties;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Tenant;
import io.micrometer.context.ThreadLocalAccessor;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ConcurrentTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@Timeout(120)
class EngineConfigurationTests {

    private static final ThreadLocal<String> REGION = new ThreadLocal<>();

    @AfterEach
    void leave() {
        TENANT.remove();
        REGION.remove();
    }

    @ParameterizedTest
    @CsvSource({
        "max-threads=0,        fanout.executor.max-threads is 0,           1 or more",
        "keep-alive=-1s,       fanout.executor.keep-alive is -1000ms,      500ms",
        "shutdown-timeout=-5,  fanout.executor.shutdown-timeout is -5ms,   500ms",
        "bean-name=missing,    'is ''missing'', but there is no such bean', [pool]",
        "bean-name=text,       'is a java.lang.String, not an Executor',   [pool]"
    })
    void aBadPropertyStopsTheStartUp(String property, String cause, String fix) {
        assertRefused(
                Apps.runner()
                        .withBean("pool", ThreadPoolTaskExecutor.class)
                        .withBean("applicationTaskExecutor", ThreadPoolTaskExecutor.class)
                        .withBean("text", String.class, () -> "")
                        .withPropertyValues("fanout.executor." + property),
                cause,
                fix);
    }

    static Stream<Supplier<Executor>> discardingPools() {
        Supplier<Executor> plain = () -> new ThreadPoolExecutor(
                1, 1, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), new ThreadPoolExecutor.DiscardPolicy());
        return Stream.of(plain, () -> new ConcurrentTaskExecutor(plain.get()), () -> {
            ThreadPoolTaskExecutor pool = new ThreadPoolTaskExecutor();
            pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardOldestPolicy());
            return pool;
        });
    }

    @ParameterizedTest
    @MethodSource("discardingPools")
    void aPoolThatDiscardsTasksIsRefused(Supplier<Executor> pool) {
        assertRefused(
                Apps.runner()
                        .withBean("pool", Executor.class, pool)
                        .withPropertyValues("fanout.executor.bean-name=pool"),
                "discards tasks",
                "AbortPolicy");
    }

    private static void assertRefused(ApplicationContextRunner app, String cause, String fix) {
        assertRefusal(app).containsSubsequence(cause, "\nAction: ", fix);
    }

    @ParameterizedTest
    @CsvSource({"fanout.executor.bean-name=, fanout-", "fanout.executor.bean-name=applicationTaskExecutor, task-"})
    void bootsExecutorAsyncAndTheUsersDecoratorWorkAsBefore(String property, String workerPrefix) {
        Apps.runner()
                .withConfiguration(AutoConfigurations.of(TaskExecutionAutoConfiguration.class))
                .withUserConfiguration(AsyncService.class)
                .withBean(TaskDecorator.class, Tenant::decorator)
                .withPropertyValues(property)
                .run(context -> {
                    assertThat(context.getBeanNamesForType(Executor.class)).containsExactly("applicationTaskExecutor");
                    assertThat(context).hasSingleBean(TaskDecorator.class);
                    TENANT.set("acme");
                    AsyncService service = context.getBean(AsyncService.class);
                    assertThat(service.async().join()).startsWith("acme on task-");
                    assertThat(service.slices(List.of(1, 2)))
                            .allMatch(seen -> seen.startsWith("acme on " + workerPrefix));
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBeanMayFanOutWhileItIsCreatedThoughCollaboratorsDependOnIt(boolean lazy) {
        TENANT.set("acme");
        REGION.set("north");
        Apps.runner()
                .withUserConfiguration(WarmUp.class)
                .withInitializer(context -> {
                    if (lazy) {
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
                    }
                })
                .run(context -> {
                    assertThat(context.getBean(Cache.class).warmedWith()).containsOnly("acme null");
                    WarmUp warmUp = context.getBean(WarmUp.class);
                    warmUp.heard.set(0);
                    warmUp.decorated.set(0);
                    assertThat(context.getBean(FanOut.class).parallel().map(List.of(1), item -> where()))
                            .containsOnly("acme north");
                    assertThat(warmUp.heard).hasValue(1);
                    assertThat(warmUp.decorated).hasPositiveValue();
                });
    }

    @Test
    void anApplicationMayCallABeanOfItsOwnFanOut() {
        Apps.runner()
                .withBean("fanOut", String.class, () -> "an exchange")
                .run(context -> assertThat(context).hasSingleBean(FanOut.class));
    }

    @Test
    void runningCallsGetTwentySecondsAtShutdownByDefault() {
        Apps.runner()
                .run(context -> assertThat(context.getBean(FanOutProperties.class)
                                .executor()
                                .shutdownTimeout())
                        .hasSeconds(20));
    }

    @Test
    void aContextThatFailsToStartLeavesNoThreads() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Set<Thread> started = ConcurrentHashMap.newKeySet();
        Apps.runner()
                .withPropertyValues("fanout.executor.keep-alive=1h", "fanout.limits.db.rate=1000/s")
                .withBean(Doomed.class)
                .withBean(
                        Runnable.class,
                        () -> () -> Thread.getAllStackTraces().keySet().stream()
                                .filter(thread -> thread.getName().matches("[fF]anout.*") && !before.contains(thread))
                                .forEach(started::add))
                .run(context -> assertThat(context).getFailure().hasRootCauseMessage("doomed"));
        assertThat(started).hasSizeGreaterThan(1);
        Apps.eventually(() -> assertThat(started).noneMatch(Thread::isAlive));
    }

    private static String where() {
        return TENANT.get() + " " + REGION.get();
    }

    @EnableAsync
    static class AsyncService {

        @Async
        CompletableFuture<String> async() {
            return CompletableFuture.completedFuture(slices(List.of()).get(0));
        }

        @Parallel
        List<String> slices(List<Integer> items) {
            return List.of(TENANT.get() + " on " + Thread.currentThread().getName());
        }
    }

    record Cache(List<String> warmedWith) {}

    static class WarmUp {

        final AtomicInteger heard = new AtomicInteger();
        final AtomicInteger decorated = new AtomicInteger();

        /** Nested, so that a worker makes a call too while the starting thread holds the bean factory's lock. */
        @Bean
        Cache cache(FanOut fanOut) {
            return new Cache(fanOut.parallel()
                    .mapBatches(List.of(1, 2), 1, batch -> fanOut.parallel().map(batch, item -> where())));
        }

        @Bean
        TaskDecorator independent() {
            return Tenant.decorator();
        }

        @Bean
        TaskDecorator dependent(Cache cache) {
            return task -> {
                decorated.incrementAndGet();
                return task;
            };
        }

        @Bean
        FanOutListener listener(Cache cache, FanOut fanOut) {
            return new FanOutListener() {
                @Override
                public void callStarted(FanOutCall call) {
                    heard.incrementAndGet();
                }
            };
        }

        @Bean
        ThreadLocalAccessor<String> accessor(Cache cache, FanOut fanOut) {
            return new ThreadLocalAccessor<>() {
                @Override
                public Object key() {
                    return "region";
                }

                @Override
                public String getValue() {
                    return REGION.get();
                }

                @Override
                public void setValue(String value) {
                    REGION.set(value);
                }

                @Override
                public void setValue() {
                    REGION.remove();
                }
            };
        }
    }

    static class Doomed {

        Doomed(Runnable afterCall, FanOut fanOut) {
            fanOut.parallel().sharedLimit("db").timeout(Duration.ofHours(1)).map(List.of(1, 2, 3), item -> item);
            afterCall.run();
            throw new IllegalStateException("doomed");
        }
    }
}
