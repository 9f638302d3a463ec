package dev.fanout.internal.aop;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Calls the method for one slice, through the advice that runs per slice. */
@FunctionalInterface
interface SliceInvoker {

    /** Neither keeps nor changes the array: advice, which may do both, gets a copy. */
    @Nullable
    Object invoke(@Nullable Object[] arguments) throws Throwable;

    static SliceInvoker of(MethodInvocation call, List<Object> advice) {
        return SpringInternals.keepingExposedProxy(
                call,
                advice.isEmpty()
                        ? direct(call.getThis(), call.getMethod())
                        : arguments -> SpringInternals.invoke(call, arguments.clone(), advice));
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
}
