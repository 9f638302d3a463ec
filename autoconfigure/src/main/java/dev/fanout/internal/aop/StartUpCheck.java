package dev.fanout.internal.aop;

import dev.fanout.FanOut;
import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.mockito.Mockito;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Refuses misuse once the singletons exist. Any sooner, planning could create a merger bean while a bean that the merger
 * needs is half made. A bean that does not exist by then is checked by its type, and again when it is created.
 */
public final class StartUpCheck implements SmartInitializingSingleton {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);
    private static final boolean TRANSACTIONS_PRESENT = ClassUtils.isPresent(
            "org.springframework.transaction.interceptor.TransactionInterceptor", StartUpCheck.class.getClassLoader());
    private static final boolean MOCKITO_PRESENT =
            ClassUtils.isPresent("org.mockito.Mockito", StartUpCheck.class.getClassLoader());

    private final ConfigurableListableBeanFactory beans;
    private final MethodPlans plans;
    private final MethodFinder finder;
    private final FanOutAdvisor advisor;
    private final Map<String, Object> createdEarly = new ConcurrentHashMap<>();
    private final Map<String, Class<?>> checkedClasses = new ConcurrentHashMap<>();
    private final Set<Class<?>> searchedForSelfCalls = ConcurrentHashMap.newKeySet();
    private volatile boolean started;

    public StartUpCheck(ConfigurableListableBeanFactory beans, MethodPlans plans, FanOutAdvisor advisor) {
        this.beans = beans;
        this.plans = plans;
        this.finder = plans.finder();
        this.advisor = advisor;
    }

    @Override
    public void afterSingletonsInstantiated() {
        started = true;
        for (String name : beans.getBeanDefinitionNames()) {
            Object singleton = beans.getSingleton(name);
            Object created = createdEarly.remove(name);
            if (singleton != null && !(singleton instanceof FactoryBean)) {
                checkInstance(name, singleton);
            } else if (created != null) {
                checkInstance(name, created);
            } else if (!(singleton instanceof AopInfrastructureBean)) {
                checkDefinition(name);
            }
        }
        createdEarly.forEach(this::checkInstance);
        createdEarly.clear();
        for (PointcutRule rule : finder.rules()) {
            if (finder.found().noneMatch(method -> method.rules().contains(rule))) {
                throw rule.matchesNothing();
            }
        }
    }

    /** Checks a new bean, or keeps it for later while the application is starting. */
    void created(String name, Object bean) {
        if (started) {
            checkInstance(name, bean);
        } else {
            createdEarly.put(name, bean);
        }
    }

    private void checkDefinition(String name) {
        Class<?> type = predictedTypeOf(beans, name);
        if (type == null || finder.methodsOf(type).isEmpty()) {
            return;
        }
        if (MethodFinder.isRepository(type)) {
            // Only the repository itself knows its queries, and the transactions that it inherits.
            checkInstance(name, beans.getBean(name));
            return;
        }
        check(name, finder.methodsOf(type), method -> {
            checkProxyable(method);
            checkDeclaredTransaction(method);
        });
    }

    /** Returns null for a definition whose type cannot be known, as Spring reports that if it is ever used. */
    static @Nullable Class<?> predictedTypeOf(ConfigurableListableBeanFactory beans, String name) {
        try {
            return beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
        } catch (BeansException unresolvable) {
            return null;
        }
    }

    private void checkInstance(String name, Object bean) {
        MethodFinder.Methods methods = finder.methodsOfBean(bean);
        if (methods.isEmpty() || checkedClasses.get(name) == bean.getClass()) {
            return;
        }
        List<Object> layers = ProxyLayers.of(bean);
        int ours = ProxyLayers.indexOf(advisor.getAdvice(), layers);
        if (ours < 0 && MOCKITO_PRESENT && Mockito.mockingDetails(bean).isMock()) {
            return;
        }
        check(name, methods, method -> {
            checkProxyable(method);
            checkReachable(method, methods, bean);
            if (ours >= 0) {
                checkTransactionAdvice(method, layers.subList(ours, layers.size()));
            } else if (layers.stream().anyMatch(layer -> layer instanceof SpringProxy && !(layer instanceof Advised))) {
                checkDeclaredTransaction(method);
            } else {
                // Not refused, as the method then runs as if it had no annotation.
                logger.warn(
                        "{} on {} has no effect on bean '{}', which Spring did not proxy. It does not proxy aspects,"
                                + " post-processors, or the beans that post-processors depend on. Move the"
                                + " method to an ordinary bean, or inject this one lazily.",
                        method.source(),
                        method.name(),
                        name);
            }
        });
        checkedClasses.put(name, bean.getClass());
    }

    private void check(String name, MethodFinder.Methods methods, Consumer<FanOutMethod> checkProxy) {
        for (FanOutMethod method : methods.all()) {
            try {
                plans.planOf(method);
                checkProxy.accept(method);
            } catch (Misuse misuse) {
                throw method.refusal(misuse, name);
            }
        }
        for (FanOutMethod method : methods.all()) {
            if (searchedForSelfCalls.add(method.owner())) {
                SelfCalls.in(method.owner(), methods).forEach(StartUpCheck::warnOfSelfCall);
            }
        }
    }

    private static void warnOfSelfCall(FanOutMethod method, Set<String> callers) {
        logger.warn(
                "{} has {}, but is called on 'this' from {}. No proxy sees such a call, so it does not fan out. Call it"
                        + " from another bean, or use the FanOut bean.",
                method.name(),
                method.source(),
                String.join(", ", callers));
    }

    private void checkProxyable(FanOutMethod method) {
        if (!advisor.canProxy(method.owner())) {
            throw new Misuse(
                    "its class is final, so no proxy can extend it",
                    "remove 'final' from the class, or use the FanOut bean inside the method");
        }
    }

    private static void checkReachable(FanOutMethod method, MethodFinder.Methods methods, Object bean) {
        if (Proxy.isProxyClass(bean.getClass())
                && !method.owner().isInterface()
                && !methods.reachedThrough(bean.getClass().getInterfaces()).contains(method)) {
            throw new Misuse(
                    "the bean is proxied by its interfaces, and none of them has the method",
                    "declare the method in one of them, or proxy classes with spring.aop.proxy-target-class=true");
        }
    }

    /** The first layer is the proxy that has our advice. */
    private void checkTransactionAdvice(FanOutMethod method, List<Object> layers) {
        for (int i = 0; i < layers.size(); i++) {
            for (Object advice : ProxyLayers.transactionAdviceOf(layers.subList(i, i + 1))) {
                Object target = layers.get(Math.min(1, layers.size() - 1));
                OwnTransaction.spansCall(advice, i > 0, method.method(), target, plans.planOf(method));
            }
        }
    }

    private void checkDeclaredTransaction(FanOutMethod method) {
        if (TRANSACTIONS_PRESENT) {
            OwnTransaction.check(beans, method, plans.planOf(method));
        }
    }
}
