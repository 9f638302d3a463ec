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

/** One context for a whole test class. As an extension, it checks that each test leaves it idle. */
public final class App implements AfterEachCallback, AfterAllCallback {

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    public App(Class<?>... beans) {
        this(Map.of(), beans);
    }

    public App(Map<String, Object> properties, Class<?>... beans) {
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", properties));
        for (Class<?> bean : beans) {
            context.register(bean);
        }
        context.register(AopAutoConfiguration.class, FanOutAutoConfiguration.class);
        context.refresh();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    public void assertIdle() {
        Apps.assertIdle(context);
    }

    public void close() {
        context.close();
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
