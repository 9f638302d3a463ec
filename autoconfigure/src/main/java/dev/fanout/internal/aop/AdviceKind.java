package dev.fanout.internal.aop;

import java.util.List;
import java.util.Map;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.util.ConcurrentReferenceHashMap;

/** Other advice, sorted by whether it runs once or per slice. It is known by class name, as all of it is optional. */
enum AdviceKind {

    /** Runs once, as it needs the caller's whole argument and result. */
    WHOLE_CALL(
            "org.springframework.security.",
            "org.springframework.validation.",
            "org.springframework.cache.",
            "com.baomidou.dynamic.datasource.aop.",
            "org.springframework.aop.interceptor.AsyncExecutionInterceptor"),
    TRANSACTION("org.springframework.transaction.interceptor.TransactionInterceptor"),
    /** Framework 7's {@code @Retryable}, which has no order, and which Spring puts first in the chain. */
    UNORDERED_RETRY("org.springframework.resilience.retry."),
    /** Framework 7's {@code @ConcurrencyLimit}, which has no order either. */
    UNORDERED_LIMIT("org.springframework.resilience.annotation.ConcurrencyLimit"),
    ORDERED_RETRY(
            "org.springframework.retry.", "io.github.resilience4j.spring6.retry.", "io.github.resilience4j.retry."),
    /** Runs where its order puts it. */
    OTHER;

    private static final Map<Class<?>, AdviceKind> BY_CLASS = new ConcurrentReferenceHashMap<>();

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> prefixes;

    AdviceKind(String... prefixes) {
        this.prefixes = List.of(prefixes);
    }

    static AdviceKind of(Object advice) {
        Class<?> type = advice instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advice.getClass();
        return BY_CLASS.computeIfAbsent(type, AdviceKind::ofClass);
    }

    private static AdviceKind ofClass(Class<?> advice) {
        for (Class<?> type = advice; type != null; type = type.getSuperclass()) {
            for (AdviceKind kind : values()) {
                if (kind.prefixes.stream().anyMatch(type.getName()::startsWith)) {
                    return kind;
                }
            }
        }
        return OTHER;
    }

    boolean isUnordered() {
        return this == UNORDERED_RETRY || this == UNORDERED_LIMIT;
    }

    boolean isRetry() {
        return this == UNORDERED_RETRY || this == ORDERED_RETRY;
    }
}
