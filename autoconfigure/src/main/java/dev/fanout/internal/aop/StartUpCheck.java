package dev.fanout.internal.aop;

import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Plans every bean's methods once the singletons exist, so that misuse stops the start-up. */
public final class StartUpCheck implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private final MethodPlans plans;

    public StartUpCheck(ConfigurableListableBeanFactory beans, MethodPlans plans) {
        this.beans = beans;
        this.plans = plans;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
            if (type != null) {
                plans.check(type, name);
            }
        }
    }
}
