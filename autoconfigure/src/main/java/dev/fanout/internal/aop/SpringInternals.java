package dev.fanout.internal.aop;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopContext;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** All that the advice takes from Spring AOP beyond its public API. */
final class SpringInternals {

    private static final Field CHAIN = field(ReflectiveMethodInvocation.class, "interceptorsAndDynamicMethodMatchers");
    private static final Field GUARDED_INTERCEPTOR = field(
            ClassUtils.resolveClassName(
                    "org.springframework.aop.framework.InterceptorAndDynamicMethodMatcher",
                    Advised.class.getClassLoader()),
            "interceptor");
    private static final Field CURRENT_PROXY = field(AopContext.class, "currentProxy");

    @SuppressWarnings("unchecked")
    private static final ThreadLocal<Object> EXPOSED_PROXY = (ThreadLocal<Object>) read(CURRENT_PROXY, null);

    private SpringInternals() {}

    static List<Field> fields() {
        return List.of(CHAIN, GUARDED_INTERCEPTOR, CURRENT_PROXY);
    }

    /** Returns all the advice of an invocation, even on an opaque proxy. It is one list per proxy and method. */
    static List<?> chainOf(MethodInvocation invocation) {
        return (List<?>) read(CHAIN, invocation);
    }

    /** Returns the advice of a link in a chain, which Spring wraps where its pointcut looks at the arguments. */
    static Object adviceOf(Object link) {
        return GUARDED_INTERCEPTOR.getDeclaringClass().isInstance(link) ? read(GUARDED_INTERCEPTOR, link) : link;
    }

    /**
     * Calls the method through {@code chain}, in an invocation that shares nothing with {@code call}. A clone would
     * share its attribute map, through which an aspect is given its arguments.
     */
    static @Nullable Object invoke(MethodInvocation call, @Nullable Object[] arguments, List<Object> chain)
            throws Throwable {
        return new FreshInvocation((ReflectiveMethodInvocation) call, arguments, chain).proceed();
    }

    /** Makes {@link AopContext#currentProxy()} work in the slices if it works in the call. */
    @SuppressWarnings("ReferenceEquality")
    static SliceInvoker keepingExposedProxy(MethodInvocation call, SliceInvoker invoker) {
        Object proxy = ((ReflectiveMethodInvocation) call).getProxy();
        if (EXPOSED_PROXY.get() != proxy) {
            return invoker;
        }
        return arguments -> {
            Object before = EXPOSED_PROXY.get();
            EXPOSED_PROXY.set(proxy);
            try {
                return invoker.invoke(arguments);
            } finally {
                EXPOSED_PROXY.set(before);
            }
        };
    }

    private static Field field(Class<?> type, String name) {
        Field field = Objects.requireNonNull(ReflectionUtils.findField(type, name), name);
        ReflectionUtils.makeAccessible(field);
        return field;
    }

    private static Object read(Field field, @Nullable Object holder) {
        return Objects.requireNonNull(ReflectionUtils.getField(field, holder));
    }

    private static final class FreshInvocation extends ReflectiveMethodInvocation {

        FreshInvocation(ReflectiveMethodInvocation call, @Nullable Object[] arguments, List<Object> chain) {
            super(
                    call.getProxy(),
                    call.getThis(),
                    call.getMethod(),
                    arguments,
                    Objects.requireNonNull(call.getThis()).getClass(),
                    chain);
        }
    }
}
