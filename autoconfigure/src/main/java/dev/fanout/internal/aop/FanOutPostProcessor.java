package dev.fanout.internal.aop;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;

/**
 * Registers each bean that fans out, once its proxies are complete. It is unordered, so it runs after those that proxy.
 */
public final class FanOutPostProcessor implements SmartInstantiationAwareBeanPostProcessor {

    private final MethodPlans plans;
    private final FanOutAdvisor advisor;
    private final @Nullable StartUpCheck check;
    private final Set<String> referencedEarly = ConcurrentHashMap.newKeySet();

    public FanOutPostProcessor(MethodPlans plans, FanOutAdvisor advisor, @Nullable StartUpCheck check) {
        this.plans = plans;
        this.advisor = advisor;
        this.check = check;
    }

    /** In a circular reference, this is the only callback that is given the proxy. */
    @Override
    public Object getEarlyBeanReference(Object bean, String beanName) {
        referencedEarly.add(beanName);
        return process(bean, beanName);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        return referencedEarly.remove(beanName) ? bean : process(bean, beanName);
    }

    private Object process(Object bean, String beanName) {
        List<FanOutMethod> methods = plans.finder().methodsOfBean(bean).all();
        if (!methods.isEmpty()) {
            for (FanOutMethod method : methods) {
                plans.beanCreated(method, beanName, bean);
            }
            putOurAdviceFirstIfNeeded(bean);
            if (check != null) {
                check.created(beanName, bean);
            }
        }
        return bean;
    }

    /** Advice can be moved into the slices only if ours is entered before it; see {@link AdviceChains}. */
    private void putOurAdviceFirstIfNeeded(Object bean) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            List<Object> advice = ProxyLayers.adviceOf(proxy);
            for (Object outer : advice.subList(0, Math.max(advice.indexOf(advisor.getAdvice()), 0))) {
                AdviceKind kind = AdviceKind.of(outer);
                if (kind.isUnordered() || kind == AdviceKind.TRANSACTION) {
                    proxy.addAdvisor(0, advisor);
                    return;
                }
            }
        }
    }
}
