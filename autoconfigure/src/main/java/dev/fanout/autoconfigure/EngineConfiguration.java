package dev.fanout.autoconfigure;

import dev.fanout.FanOut;
import dev.fanout.internal.context.ConcurrentWebScope;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.transaction.CallerTransaction;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * No bean here is an {@code Executor} or a {@code TaskDecorator}, as those would change how Boot sets up its
 * {@code applicationTaskExecutor}.
 */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {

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

    /** Never lazy, so that a bad property stops the start-up and the collaborators are settled by its end. */
    @Bean
    @Lazy(false)
    Engine fanOutEngine(
            FanOutProperties properties,
            Environment environment,
            ConfigurableListableBeanFactory beans,
            Collaborators collaborators,
            LazyBeanCreation lazyBeans) {
        ExecutorProperties executor = properties.executor();
        executor.check();
        boolean virtual = environment.getProperty("spring.threads.virtual.enabled", boolean.class, false)
                && ExecutorSettings.supportsVirtualThreads();
        ExecutorSettings settings = new ExecutorSettings(
                executor.maxThreads() != null ? executor.maxThreads() : ExecutorSettings.defaultMaxThreads(virtual),
                executor.threadNamePrefix(),
                executor.keepAlive(),
                executor.shutdownTimeout(),
                virtual,
                properties.sequential(),
                StringUtils.hasText(executor.beanName()) ? UserExecutor.find(beans, executor.beanName()) : null);
        return new Engine(
                settings, lazyBeans.addTo(new ApplicationSurroundings(collaborators)), new CallerTransaction());
    }

    @Bean
    EngineLifecycle fanOutLifecycle(Engine engine, Limiters limiters) {
        return new EngineLifecycle(engine, limiters);
    }

    /** Not named {@code fanOut}, which an application may well call a message exchange of its own. */
    @Bean
    @ConditionalOnMissingBean
    FanOut defaultFanOut(Engine engine, Limiters limiters) {
        return new DefaultFanOut(engine, limiters);
    }
}
