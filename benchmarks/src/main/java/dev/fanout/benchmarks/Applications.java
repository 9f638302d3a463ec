package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.VIRTUAL;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/** Starts the Spring Boot applications that contenders need, once for each configuration in a JVM. */
final class Applications {

    /** Fanout's default number of platform threads, which the peers get too when many callers share a pool. */
    static final int SHARED_POOL_SIZE = 256;

    private static final Map<List<Object>, ConfigurableApplicationContext> STARTED = new ConcurrentHashMap<>();

    private Applications() {}

    @EnableAutoConfiguration
    static class AutoConfigured {}

    /** Returns an application with the starter. Its {@code fanout.*} settings are the defaults, if those allow the load. */
    static ApplicationContext withFanout(Job job, List<Class<?>> beans, String... properties) {
        List<String> all = new ArrayList<>(List.of(properties));
        if (job.threads() == VIRTUAL) {
            all.add("spring.threads.virtual.enabled=true");
        } else if (job.load().limit() > SHARED_POOL_SIZE) {
            all.add("fanout.executor.max-threads=" + job.load().limit());
        }
        return start(
                job,
                Stream.concat(Stream.of(AutoConfigured.class), beans.stream()).toList(),
                all);
    }

    static ApplicationContext start(Job job, List<Class<?>> beans, List<String> properties) {
        List<String> all = new ArrayList<>(properties);
        all.add("load.limit=" + job.load().limit());
        all.add("load.batch-size=" + job.load().batchSize());
        all.add("logging.level.root=warn");
        return STARTED.computeIfAbsent(
                List.of(beans, all),
                key -> new SpringApplicationBuilder(beans.toArray(Class<?>[]::new))
                        .bannerMode(Banner.Mode.OFF)
                        .properties(all.toArray(String[]::new))
                        .run());
    }

    /** Returns a bean, making sure that it is a proxy: without one, its results would still pass the check. */
    static <T> T proxy(ApplicationContext application, Class<T> type) {
        T bean = application.getBean(type);
        Assert.state(AopUtils.isAopProxy(bean), () -> type.getSimpleName() + " is not proxied");
        return bean;
    }

    static void closeAll() {
        STARTED.values().forEach(ConfigurableApplicationContext::close);
        STARTED.clear();
    }
}
