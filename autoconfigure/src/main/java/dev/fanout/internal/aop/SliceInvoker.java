package dev.fanout.internal.aop;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.ReflectionUtils;

/**
 * Calls the method for one slice, through whatever advice comes after ours. Each slice gets an invocation of its own:
 * clones share an attribute map, through which an inner aspect would be given another slice's arguments.
 */
@FunctionalInterface
interface SliceInvoker {

    @Nullable
    Object invoke(@Nullable Object[] arguments) throws Throwable;

    static SliceInvoker after(MethodInterceptor ours, MethodInvocation invocation) {
        ReflectiveMethodInvocation whole = (ReflectiveMethodInvocation) invocation;
        List<?> chain = SliceInvocation.chainOf(whole);
        List<?> inner = chain.subList(chain.lastIndexOf(ours) + 1, chain.size());
        if (inner.isEmpty()) {
            return direct(whole.getThis(), whole.getMethod());
        }
        List<Object> sliceChain = new ArrayList<>(inner);
        sliceChain.add(0, ExposeInvocationInterceptor.INSTANCE);
        return arguments -> new SliceInvocation(whole, arguments, sliceChain).proceed();
    }

    private static SliceInvoker direct(@Nullable Object target, Method method) {
        ReflectionUtils.makeAccessible(method);
        return arguments -> {
            try {
                return method.invoke(target, arguments);
            } catch (InvocationTargetException thrown) {
                throw thrown.getTargetException();
            }
        };
    }

    /** Leans on Spring's internals: the chain is a protected field, which even an opaque proxy's invocation has. */
    final class SliceInvocation extends ReflectiveMethodInvocation {

        private static final Field CHAIN = Objects.requireNonNull(
                ReflectionUtils.findField(ReflectiveMethodInvocation.class, "interceptorsAndDynamicMethodMatchers"));

        static {
            ReflectionUtils.makeAccessible(CHAIN);
        }

        private SliceInvocation(ReflectiveMethodInvocation whole, @Nullable Object[] arguments, List<Object> chain) {
            super(
                    whole.getProxy(),
                    whole.getThis(),
                    whole.getMethod(),
                    arguments,
                    Objects.requireNonNull(whole.getThis()).getClass(),
                    chain);
        }

        private static List<?> chainOf(ReflectiveMethodInvocation invocation) {
            return (List<?>) Objects.requireNonNull(ReflectionUtils.getField(CHAIN, invocation));
        }
    }
}
