package dev.fanout.autoconfigure;

import dev.fanout.FanOut;
import dev.fanout.internal.context.ConcurrentWebScope;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.context.application.ApplicationState;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.transaction.CallerTransaction;
import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * The engine, the shared limits, and the beans that carry context to workers. No bean here is an {@code Executor} or a
 * {@code TaskDecorator}, as those would change how Boot sets up its {@code applicationTaskExecutor}.
 */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {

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

    @Bean
    static Collaborators fanOutCollaborators() {
        return new Collaborators();
    }

    @Bean
    static BeanFactoryPostProcessor fanOutWebScopes() {
        return beans -> {
            if (Library.SPRING_WEB.isPresent()) {
                ConcurrentWebScope.register(beans);
            }
        };
    }

    @Bean
    @Lazy(false)
    static LazyBeanCreation fanOutLazyBeanCreation(BeanFactory beans) {
        return new LazyBeanCreation(beans);
    }

    /** Never lazy, so that a bad property stops the start-up and the collaborators are cached by its end. */
    @Bean
    @Lazy(false)
    Engine fanOutEngine(
            FanOutProperties properties,
            Environment environment,
            ConfigurableListableBeanFactory beans,
            Collaborators fanOutCollaborators,
            LazyBeanCreation fanOutLazyBeanCreation) {
        ExecutorProperties executor = properties.executor();
        executor.check();
        boolean virtual = environment.getProperty("spring.threads.virtual.enabled", boolean.class, false);
        ExecutorSettings settings = new ExecutorSettings(
                executor.maxThreads() != null ? executor.maxThreads() : ExecutorSettings.defaultMaxThreads(virtual),
                executor.threadNamePrefix(),
                executor.keepAlive(),
                executor.shutdownTimeout(),
                virtual,
                properties.sequential(),
                StringUtils.hasText(executor.beanName()) ? UserExecutor.find(beans, executor.beanName()) : null);
        return new Engine(
                settings,
                new ApplicationSurroundings(fanOutCollaborators, fanOutLazyBeanCreation),
                new CallerTransaction());
    }

    @Bean
    EngineLifecycle fanOutLifecycle(Engine fanOutEngine, Limiters fanOutSharedLimits) {
        return new EngineLifecycle(fanOutEngine, fanOutSharedLimits);
    }

    /** Not named {@code fanOut}, which an application may well call a message exchange of its own. */
    @Bean
    @ConditionalOnMissingBean
    FanOut defaultFanOut(Engine fanOutEngine, Limiters fanOutSharedLimits) {
        return new DefaultFanOut(fanOutEngine, fanOutSharedLimits);
    }

    @Bean
    Limiters fanOutSharedLimits(FanOutProperties properties, Engine fanOutEngine, ConfigurableBeanFactory beans) {
        Limiters limiters = new Limiters(Map.of(), fanOutEngine.timer());
        properties.limits().forEach((name, limit) -> {
            LimitDefinition definition = new LimitDefinition(name, limit);
            Duration stallTimeout = definition.stallTimeout();
            limiters.add(name, definition.toStore(beans, fanOutEngine.timer()), stallTimeout);
        });
        return limiters;
    }
}
