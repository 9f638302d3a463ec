package dev.fanout.testing;

import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/**
 * One context for a whole test class. As an extension, it checks that each test leaves it idle. It starts on first use,
 * and again after it was closed: mutation testing runs a class many times in one JVM, and would take a closed context
 * for a detected mutant.
 */
public final class App implements AfterEachCallback, AfterAllCallback {

    private final Map<String, Object> properties;
    private final Class<?>[] beans;
    private ConfigurableApplicationContext started;

    public App(Class<?>... beans) {
        this(Map.of(), beans);
    }

    public App(Map<String, Object> properties, Class<?>... beans) {
        this.properties = properties;
        this.beans = beans;
    }

    public <T> T bean(Class<T> type) {
        return context().getBean(type);
    }

    public synchronized ConfigurableApplicationContext context() {
        if (started == null) {
            AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
            context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", properties));
            for (Class<?> bean : beans) {
                context.register(bean);
            }
            context.register(AopAutoConfiguration.class, FanOutAutoConfiguration.class);
            context.refresh();
            started = context;
        }
        return started;
    }

    public synchronized void assertIdle() {
        if (started != null) {
            Apps.assertIdle(started);
        }
    }

    public synchronized void close() {
        if (started != null) {
            started.close();
            started = null;
        }
    }

    @Override
    public void afterEach(ExtensionContext test) {
        assertIdle();
    }

    @Override
    public void afterAll(ExtensionContext tests) {
        close();
    }
}
