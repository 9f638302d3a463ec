package dev.fanout.autoconfigure;

import dev.fanout.internal.context.application.ApplicationState;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Finds the application's own thread-bound state. */
@Configuration(proxyBeanMethods = false)
class ContextConfiguration {

    /** Binds its own properties, as it is created before any bean that could. */
    @Bean
    static ApplicationState fanOutApplicationState(ConfigurableListableBeanFactory beans, Environment environment) {
        ContextProperties context = Binder.get(environment).bindOrCreate("fanout.context", ContextProperties.class);
        return new ApplicationState(beans, environment, context.packages(), context.ignore(), context.carry());
    }

    @Bean
    static BeanFactoryInitializationAotProcessor fanOutContextHints() {
        return beans ->
                (generation, code) -> beans.getBean(ApplicationState.class).registerHints(generation.getRuntimeHints());
    }
}
