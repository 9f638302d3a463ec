package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import io.micrometer.context.ContextRegistry;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;

@Timeout(60)
class ContextExamplesTests {

    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private final ApplicationContextRunner app =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(FanOutAutoConfiguration.class));

    @AfterEach
    void forgetTheTenant() {
        TENANT.remove();
        ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
    }

    @Test
    void aRegisteredThreadLocalIsCarried() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
        assertTenantArrives(app);
    }

    @Test
    void whatADecoratorCarriesArrives() {
        assertTenantArrives(app.withUserConfiguration(Tenants.class));
    }

    private static void assertTenantArrives(ApplicationContextRunner app) {
        TENANT.set("acme");
        app.run(context -> assertThat(context.getBean(FanOut.class).parallel().map(List.of(1, 2), id -> TENANT.get()))
                .containsExactly("acme", "acme"));
    }

    static class Tenants {

        @Bean
        TaskDecorator tenantDecorator() {
            return task -> {
                String tenant = TENANT.get();
                return () -> {
                    String own = TENANT.get();
                    TENANT.set(tenant);
                    try {
                        task.run();
                    } finally {
                        TENANT.set(own);
                    }
                };
            };
        }
    }
}
