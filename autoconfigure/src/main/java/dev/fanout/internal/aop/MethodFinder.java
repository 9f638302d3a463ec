package dev.fanout.internal.aop;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.DecoratingProxy;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the methods of a class that fan out. It is asked about every bean, and few have any, so a class without them
 * costs one pass over annotations that Spring has parsed already.
 */
final class MethodFinder {

    private final List<PointcutRule> rules;
    private final Map<Class<?>, Methods> byTargetClass = new ConcurrentHashMap<>(256);
    private final Map<Class<?>, Map<Method, FanOutMethod>> byOwner = new ConcurrentHashMap<>();
    private final Map<Class<?>, Boolean> fanOutAnnotationTypes = new ConcurrentHashMap<>();

    MethodFinder(List<PointcutRule> rules) {
        this.rules = rules;
    }

    /** The methods of one target class that fan out. */
    static final class Methods {

        static final Methods NONE = new Methods(List.of());

        private final List<FanOutMethod> all;
        private final Map<Method, FanOutMethod> byInvoked = new ConcurrentHashMap<>();

        private Methods(List<FanOutMethod> all) {
            this.all = all;
        }

        List<FanOutMethod> all() {
            return all;
        }

        boolean isEmpty() {
            return all.isEmpty();
        }

        /** Returns the methods that can be called through one of the interfaces. */
        Set<FanOutMethod> reachedThrough(Class<?>[] interfaces) {
            return Stream.of(interfaces)
                    .flatMap(each -> Stream.of(each.getMethods()))
                    .flatMap(invoked -> Stream.ofNullable(find(invoked)))
                    .collect(Collectors.toSet());
        }

        /** Returns the method that a call runs, if it fans out. {@code invoked} may be a bridge or an interface's. */
        @Nullable
        FanOutMethod find(Method invoked) {
            FanOutMethod known = byInvoked.get(invoked);
            if (known != null) {
                return known;
            }
            for (FanOutMethod each : all) {
                if (each.method().getName().equals(invoked.getName())
                        && each.method().equals(AopUtils.getMostSpecificMethod(invoked, each.owner()))) {
                    byInvoked.put(invoked, each);
                    return each;
                }
            }
            return null;
        }
    }

    List<PointcutRule> rules() {
        return rules;
    }

    Stream<FanOutMethod> found() {
        return byOwner.values().stream().flatMap(methods -> methods.values().stream());
    }

    Methods methodsOf(Class<?> targetClass) {
        Methods methods = byTargetClass.get(targetClass);
        if (methods == null) {
            List<FanOutMethod> all = new ArrayList<>();
            for (Class<?> owner : ownersOf(targetClass)) {
                all.addAll(scanOnce(owner).values());
            }
            methods = all.isEmpty() ? Methods.NONE : new Methods(all);
            byTargetClass.put(targetClass, methods);
        }
        return methods;
    }

    /** Returns the methods of the innermost layer that has any. A scoped proxy has none: its target is a bean too. */
    Methods methodsOfBean(Object bean) {
        if (bean instanceof AopInfrastructureBean) {
            return Methods.NONE;
        }
        Object target = AopProxyUtils.getSingletonTarget(bean);
        Methods inner = target == null ? Methods.NONE : methodsOfBean(target);
        if (target == null && bean instanceof DecoratingProxy opaque) {
            inner = methodsOf(opaque.getDecoratedClass());
        }
        return inner.isEmpty() ? methodsOf(bean.getClass()) : inner;
    }

    /** Whether a class is a proxy, a lambda or a mock of interfaces, which have its annotations and generic types. */
    static boolean isGenerated(Class<?> type) {
        return Proxy.isProxyClass(type)
                || ClassUtils.isLambdaClass(type)
                || (type.getSuperclass() == Object.class && type.getName().contains("$MockitoMock$"));
    }

    /** By name, as Spring Data is optional. */
    static boolean isRepository(Class<?> type) {
        return type.isInterface()
                && hierarchyOf(type).stream()
                        .anyMatch(each -> each.getName().equals("org.springframework.data.repository.Repository")
                                || MergedAnnotations.from(each)
                                        .isPresent("org.springframework.data.repository.RepositoryDefinition"));
    }

    /** Returns the types that the user wrote: the class itself or, for a generated one, its narrowest interfaces. */
    private static List<Class<?>> ownersOf(Class<?> targetClass) {
        if (!isGenerated(targetClass)) {
            return List.of(ClassUtils.getUserClass(targetClass));
        }
        List<Class<?>> interfaces = List.of(targetClass.getInterfaces());
        return interfaces.stream()
                .filter(each -> each != Advised.class && each != DecoratingProxy.class)
                .filter(each -> interfaces.stream().noneMatch(other -> other != each && each.isAssignableFrom(other)))
                .toList();
    }

    private Map<Method, FanOutMethod> scanOnce(Class<?> owner) {
        Map<Method, FanOutMethod> known = byOwner.get(owner);
        if (known != null) {
            return known;
        }
        Map<Method, FanOutMethod> scanned = scan(owner);
        return scanned.isEmpty() ? scanned : Objects.requireNonNullElse(byOwner.putIfAbsent(owner, scanned), scanned);
    }

    private Map<Method, FanOutMethod> scan(Class<?> owner) {
        Map<Method, Method> annotated = annotatedIn(owner);
        Map<Method, List<PointcutRule>> matched = rules.isEmpty() ? Map.of() : matchedIn(owner);
        Map<Method, FanOutMethod> methods = new LinkedHashMap<>();
        annotated.forEach((method, declared) -> methods.put(
                method,
                new FanOutMethod(
                        method, owner, Declaration.annotationsOn(declared), matched.getOrDefault(method, List.of()))));
        matched.forEach((method, matching) ->
                methods.putIfAbsent(method, new FanOutMethod(method, owner, List.of(), matching)));
        return methods;
    }

    /** Maps each method to the nearest of its declarations that has one of our annotations. */
    private Map<Method, Method> annotatedIn(Class<?> owner) {
        Map<Method, Method> annotated = new LinkedHashMap<>();
        for (Class<?> type : hierarchyOf(owner)) {
            for (Method declared : ReflectionUtils.getDeclaredMethods(type)) {
                // The list also has the default methods that the type inherits.
                if (declared.getDeclaringClass() == type && !declared.isSynthetic() && isAnnotated(declared)) {
                    annotated.merge(AopUtils.getMostSpecificMethod(declared, owner), declared, MethodFinder::nearer);
                }
            }
        }
        return annotated;
    }

    private static Method nearer(Method first, Method later) {
        return first.getDeclaringClass().isAssignableFrom(later.getDeclaringClass()) ? later : first;
    }

    private boolean isAnnotated(Method method) {
        for (Annotation annotation : method.getDeclaredAnnotations()) {
            if (fanOutAnnotationTypes.computeIfAbsent(annotation.annotationType(), Declaration::isFanOutAnnotation)) {
                return true;
            }
        }
        return false;
    }

    /** As for any aspect, a pointcut does not see private and static methods. */
    private Map<Method, List<PointcutRule>> matchedIn(Class<?> owner) {
        List<PointcutRule> candidates =
                rules.stream().filter(rule -> rule.couldMatch(owner)).toList();
        Map<Method, List<PointcutRule>> matched = new LinkedHashMap<>();
        if (candidates.isEmpty()) {
            return matched;
        }
        for (Class<?> type : hierarchyOf(owner)) {
            for (Method declared : ReflectionUtils.getDeclaredMethods(type)) {
                if ((declared.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0
                        && !declared.isSynthetic()
                        && !ReflectionUtils.isObjectMethod(declared)) {
                    Method method = AopUtils.getMostSpecificMethod(declared, owner);
                    List<PointcutRule> matching = candidates.stream()
                            .filter(rule -> rule.matches(method, owner))
                            .toList();
                    if (!matching.isEmpty()) {
                        matched.put(method, matching);
                    }
                }
            }
        }
        return matched;
    }

    /** Returns a type and its supertypes outside the JDK, in the order in which Spring searches for annotations. */
    static List<Class<?>> hierarchyOf(Class<?> type) {
        List<Class<?>> hierarchy = new ArrayList<>();
        collect(type, hierarchy);
        return hierarchy;
    }

    private static void collect(@Nullable Class<?> type, List<Class<?>> hierarchy) {
        if (type != null && !type.getName().startsWith("java.") && !hierarchy.contains(type)) {
            hierarchy.add(type);
            for (Class<?> implemented : type.getInterfaces()) {
                collect(implemented, hierarchy);
            }
            collect(type.getSuperclass(), hierarchy);
        }
    }
}
