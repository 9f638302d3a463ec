package dev.fanout.testing;

import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/**
 * A context that starts on first use. As an extension, it gives each test its own, and checks that the test leaves it
 * idle. With a shared one, mutation testing would credit the start-up's code to a class's first test alone.
 */
public final class App implements AfterEachCallback {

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
        try {
            assertIdle();
        } finally {
            close();
        }
    }
}
