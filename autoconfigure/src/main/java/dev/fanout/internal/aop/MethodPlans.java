package dev.fanout.internal.aop;

import dev.fanout.internal.engine.CallName;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.Types;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodClassKey;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils.MethodFilter;

/** Finds the methods that fan out, and keeps the plan of each. */
public final class MethodPlans {

    private final Planner planner;
    private final Map<Class<?>, Set<Method>> methodsByClass = new ConcurrentHashMap<>();
    private final Map<MethodClassKey, MethodPlan> plans = new ConcurrentHashMap<>();
    private final Map<MethodClassKey, MethodPlan> plansByInvokedMethod = new ConcurrentHashMap<>();

    public MethodPlans(Planner planner) {
        this.planner = planner;
    }

    /** Returns the methods of a class that fan out, each as its most specific declaration. */
    Set<Method> methodsOf(Class<?> targetClass) {
        return methodsByClass.computeIfAbsent(targetClass, type -> {
            if (!AnnotationUtils.isCandidateClass(type, Declaration.ANNOTATIONS.keySet())) {
                return Set.of();
            }
            MethodFilter annotated =
                    method -> !Declaration.annotationsOn(method).isEmpty();
            return MethodIntrospector.selectMethods(type, annotated);
        });
    }

    boolean fansOut(Method invoked, Class<?> targetClass) {
        return methodsOf(targetClass).contains(specific(invoked, targetClass));
    }

    MethodPlan planFor(Method invoked, Class<?> targetClass) {
        MethodClassKey key = new MethodClassKey(invoked, targetClass);
        MethodPlan plan = plansByInvokedMethod.get(key);
        if (plan == null) {
            plan = plan(specific(invoked, targetClass), targetClass, null);
            plansByInvokedMethod.put(key, plan);
        }
        return plan;
    }

    /** Plans every method of a bean's class, so that misuse shows before the first call. */
    void check(Class<?> targetClass, String beanName) {
        methodsOf(targetClass).forEach(method -> plan(method, targetClass, beanName));
    }

    public List<MethodPlan> all() {
        return List.copyOf(plans.values());
    }

    /** Not {@code computeIfAbsent}: planning can create a merger bean, which can call a method that fans out. */
    private MethodPlan plan(Method method, Class<?> targetClass, @Nullable String beanName) {
        MethodClassKey key = new MethodClassKey(method, targetClass);
        MethodPlan known = plans.get(key);
        if (known != null) {
            return known;
        }
        CallName name = nameOf(method, targetClass);
        List<MergedAnnotation<Annotation>> annotations = Declaration.annotationsOn(method);
        Object applied = "@" + annotations.get(0).getType().getSimpleName();
        try {
            if (annotations.size() > 1) {
                throw new Misuse(
                        "it also has @" + annotations.get(1).getType().getSimpleName(),
                        "keep one of @Series, @Parallel and @Limited");
            }
            Declaration declaration = Declaration.of(annotations.get(0));
            applied = declaration;
            MethodPlan plan = planner.plan(declaration, method, targetClass, name);
            plans.put(key, plan);
            return plan;
        } catch (Misuse misuse) {
            String bean = beanName == null ? "" : " on bean '" + beanName + "'";
            throw new MisuseException(
                    "Cannot apply " + applied + " to " + name + bean + ": " + misuse.getMessage() + ".",
                    misuse.action() + ".");
        }
    }

    private static Method specific(Method invoked, Class<?> targetClass) {
        return AopUtils.getMostSpecificMethod(invoked, Proxy.isProxyClass(targetClass) ? null : targetClass);
    }

    private static CallName nameOf(Method method, Class<?> targetClass) {
        Class<?> owner =
                Proxy.isProxyClass(targetClass) ? method.getDeclaringClass() : ClassUtils.getUserClass(targetClass);
        String parameters = IntStream.range(0, method.getParameterCount())
                .mapToObj(position -> Types.shortName(ResolvableType.forMethodParameter(method, position, owner)))
                .collect(Collectors.joining(", "));
        return new CallName(
                owner.getName(),
                method.getName(),
                owner.getSimpleName() + "." + method.getName() + "(" + parameters + ")");
    }
}
