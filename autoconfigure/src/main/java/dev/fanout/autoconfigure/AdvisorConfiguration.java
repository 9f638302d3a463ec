package dev.fanout.autoconfigure;

import dev.fanout.internal.aop.FanOutAdvisor;
import dev.fanout.internal.aop.FanOutPostProcessor;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.internal.aop.PointcutRule;
import dev.fanout.internal.aop.StartUpCheck;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Limiters;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.ProxyConfig;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.function.SingletonSupplier;

/**
 * These beans are created among the post-processors, too early for any other bean to be processed. So they read their
 * properties from the environment, and ask for the engine and the limits only when needed.
 *
 * <p>Here and in {@link EngineConfiguration}, a parameter has its bean's name, which spares Spring a search of all beans.
 */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AdvisorConfiguration.AutoProxying.class)
class AdvisorConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    MethodPlans fanOutMethodPlans(
            ConfigurableListableBeanFactory beans, Environment environment, ObjectProvider<Limiters> limiters) {
        List<PointcutRule> rules = new ArrayList<>();
        Binder.get(environment)
                .bind("fanout.methods", Bindable.mapOf(String.class, MethodProperties.class))
                .ifBound(methods -> methods.forEach((name, method) -> rules.add(method.toRule(name))));
        // First as @Value would, since a placeholder configurer may have files that the environment lacks.
        UnaryOperator<String> placeholders = text -> environment.resolveRequiredPlaceholders(
                Objects.requireNonNullElse(beans.resolveEmbeddedValue(text), ""));
        return new MethodPlans(rules, beans, placeholders, limiters::getObject);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    FanOutAdvisor fanOutAdvisor(MethodPlans fanOutMethodPlans, BeanFactory beans, Environment environment) {
        return new FanOutAdvisor(
                fanOutMethodPlans,
                SingletonSupplier.of(() -> beans.getBean(Engine.class)),
                environment.getProperty("fanout.order", int.class, 1000),
                () -> beans.getBean(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME, ProxyConfig.class)
                        .isProxyTargetClass());
    }

    /** A test slice may lack a merger bean, or the bean of a pointcut. There, misuse is refused at the call. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnMissingBean(name = TestSliceCustomizerFactory.TEST_SLICE)
    StartUpCheck fanOutStartUpCheck(
            ConfigurableListableBeanFactory beans, MethodPlans fanOutMethodPlans, FanOutAdvisor fanOutAdvisor) {
        return new StartUpCheck(beans, fanOutMethodPlans, fanOutAdvisor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static FanOutPostProcessor fanOutPostProcessor(
            MethodPlans fanOutMethodPlans, FanOutAdvisor fanOutAdvisor, ObjectProvider<StartUpCheck> check) {
        return new FanOutPostProcessor(fanOutMethodPlans, fanOutAdvisor, check.getIfAvailable());
    }

    /** As Spring's own {@code @Enable} annotations do, so that ours work with {@code spring.aop.auto=false}. */
    static class AutoProxying implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
