package dev.fanout.internal.aop;

import dev.fanout.internal.engine.Engine;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/**
 * An advisor rather than an {@code @Aspect}: a join point's {@code proceed(args)} is not safe from several threads, and
 * an aspect does not see annotations on interfaces.
 */
public final class FanOutAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, Ordered {

    private final MethodFinder finder;
    private final BooleanSupplier proxiesClasses;
    private final FanOutInterceptor interceptor;
    private final int order;

    public FanOutAdvisor(MethodPlans plans, Supplier<Engine> engine, int order, BooleanSupplier proxiesClasses) {
        this.finder = plans.finder();
        this.proxiesClasses = proxiesClasses;
        this.interceptor = new FanOutInterceptor(plans, engine);
        this.order = order;
        setClassFilter(type -> !finder.methodsOf(type).isEmpty() && canProxy(type));
    }

    /** A class that cannot be proxied is left to the start-up check, whose message is clearer than CGLIB's. */
    boolean canProxy(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                || MethodFinder.isGenerated(type)
                || (!proxiesClasses.getAsBoolean() && isOnInterfaces(type));
    }

    private boolean isOnInterfaces(Class<?> type) {
        MethodFinder.Methods methods = finder.methodsOf(type);
        return !methods.reachedThrough(ClassUtils.getAllInterfacesForClass(type))
                .isEmpty();
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return finder.methodsOf(targetClass).find(method) != null;
    }

    @Override
    public Pointcut getPointcut() {
        return this;
    }

    @Override
    public Advice getAdvice() {
        return interceptor;
    }

    @Override
    public int getOrder() {
        return order;
    }
}
