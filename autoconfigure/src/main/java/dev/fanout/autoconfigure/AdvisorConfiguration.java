package dev.fanout.autoconfigure;

import dev.fanout.internal.aop.FanOutAdvisor;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.internal.aop.Planner;
import dev.fanout.internal.aop.StartUpCheck;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Gates;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** The advisor is created among the bean post-processors, so it asks for the engine and the limits only when needed. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class AdvisorConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    MethodPlans fanOutMethodPlans(
            ConfigurableListableBeanFactory beans, Environment environment, ObjectProvider<Gates> gates) {
        return new MethodPlans(new Planner(beans, environment::resolveRequiredPlaceholders, gates::getObject));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    FanOutAdvisor fanOutAdvisor(MethodPlans plans, ObjectProvider<Engine> engine, Environment environment) {
        return new FanOutAdvisor(
                plans,
                SingletonSupplier.of(engine::getObject),
                environment.getProperty("fanout.order", int.class, 1000));
    }

    @Bean
    StartUpCheck fanOutStartUpCheck(ConfigurableListableBeanFactory beans, MethodPlans plans) {
        return new StartUpCheck(beans, plans);
    }
}
