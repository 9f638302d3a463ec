package dev.fanout.autoconfigure;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Adds Fanout to every test slice, Boot's or a library's. A slice is known by its switching auto-configuration off. */
class TestSliceCustomizerFactory implements ContextCustomizerFactory {

    /** The name of a bean that only a test slice has. */
    static final String TEST_SLICE = "fanOutTestSlice";

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        boolean isSlice = MergedAnnotations.search(MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .withEnclosingClasses(TestContextAnnotationUtils::searchEnclosingClass)
                .from(testClass)
                .get("org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration")
                .getValue("enabled")
                .equals(Optional.of(false));
        return isSlice ? new Customizer() : null;
    }

    /** A record, as tests share a context only if their customizers are equal. */
    private record Customizer() implements ContextCustomizer {

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration test) {
            ConfigurableEnvironment environment = context.getEnvironment();
            if (!AotDetector.useGeneratedArtifacts()) {
                registerBeans((BeanDefinitionRegistry) context.getBeanFactory(), environment);
            }
            // A slice has neither the application's executor bean nor its Redis client.
            Map<String, Object> local = new HashMap<>(Map.of("fanout.executor.bean-name", ""));
            Map<String, LimitProperties> limits = Binder.get(environment)
                    .bind("fanout.limits", Bindable.mapOf(String.class, LimitProperties.class))
                    .orElseGet(Map::of);
            for (String name : limits.keySet()) {
                local.put(
                        "fanout.limits" + (name.matches("[\\w-]+") ? "." + name : "[" + name + "]") + ".cluster",
                        false);
            }
            environment.getPropertySources().addFirst(new MapPropertySource(TEST_SLICE, local));
        }

        private static void registerBeans(BeanDefinitionRegistry registry, ConfigurableEnvironment environment) {
            new AnnotatedBeanDefinitionReader(registry, environment).registerBean(Imports.class, TEST_SLICE);
            // Classes are proxied as in the application. Importing Boot's AOP set-up would switch on aspects too.
            if (environment.getProperty("spring.aop.auto", boolean.class, true)
                    && environment.getProperty("spring.aop.proxy-target-class", boolean.class, true)) {
                AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
                AopConfigUtils.forceAutoProxyCreatorToUseClassProxying(registry);
            }
        }
    }

    @ImportAutoConfiguration(FanOutAutoConfiguration.class)
    static class Imports {}
}
