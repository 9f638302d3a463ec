package dev.fanout.autoconfigure;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.internal.context.MdcCapture;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.limit.Gates;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** No bean here is an {@code Executor}, as that would switch off Boot's {@code applicationTaskExecutor}. */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {

    @Bean
    Engine fanOutEngine(
            FanOutProperties properties,
            Environment environment,
            BeanFactory beans,
            ObjectProvider<FanOutListener> listeners) {
        ExecutorProperties executor = properties.executor();
        boolean virtual = environment.getProperty("spring.threads.virtual.enabled", boolean.class, false)
                && ExecutorSettings.supportsVirtualThreads();
        ExecutorSettings settings = new ExecutorSettings(
                executor.maxThreads() != null ? executor.maxThreads() : ExecutorSettings.defaultMaxThreads(virtual),
                executor.threadNamePrefix(),
                executor.keepAlive(),
                executor.shutdownTimeout(),
                virtual,
                properties.sequential(),
                executor.beanName() == null ? null : beans.getBean(executor.beanName(), Executor.class));
        return new Engine(
                settings,
                new ApplicationSurroundings(new MdcCapture(), () -> false, new ApplicationListeners(listeners)));
    }

    @Bean
    EngineLifecycle fanOutLifecycle(Engine engine, Gates gates) {
        return new EngineLifecycle(engine, gates);
    }

    @Bean
    @ConditionalOnMissingBean
    FanOut fanOut(Engine engine, Gates gates) {
        return new DefaultFanOut(engine, gates);
    }
}
