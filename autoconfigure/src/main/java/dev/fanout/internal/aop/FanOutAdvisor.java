package dev.fanout.internal.aop;

import dev.fanout.internal.engine.Engine;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;

/**
 * An advisor rather than an {@code @Aspect}: a join point's {@code proceed(args)} is not safe from several threads, and
 * an aspect does not see annotations on interfaces.
 */
public final class FanOutAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, Ordered {

    private final MethodPlans plans;
    private final FanOutInterceptor interceptor;
    private final int order;

    public FanOutAdvisor(MethodPlans plans, Supplier<Engine> engine, int order) {
        this.plans = plans;
        this.interceptor = new FanOutInterceptor(plans, engine);
        this.order = order;
        setClassFilter(type -> !plans.methodsOf(type).isEmpty());
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return plans.fansOut(method, targetClass);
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
