package dev.fanout.internal.context;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The optional libraries that keep state on a thread. This works without Spring, as {@code StandaloneFanOut} must. */
public enum Library {
    SPRING_CONTEXT("org.springframework.context.i18n.LocaleContextHolder"),
    SPRING_WEB("org.springframework.web.context.request.RequestContextHolder"),
    SPRING_TX("org.springframework.transaction.support.TransactionSynchronizationManager"),
    SPRING_JDBC("org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource"),
    SPRING_ORM("org.springframework.orm.jpa.EntityManagerHolder"),
    JPA("jakarta.persistence.EntityManagerFactory"),
    HIBERNATE("org.hibernate.engine.spi.SessionImplementor"),
    SECURITY("org.springframework.security.core.context.SecurityContextHolder"),
    OBSERVATION("io.micrometer.observation.ObservationRegistry"),
    CONTEXT_PROPAGATION("io.micrometer.context.ContextRegistry"),
    TRACING("io.micrometer.tracing.Tracer"),
    OPENTELEMETRY("io.opentelemetry.context.Context"),
    OPENTELEMETRY_AGENT("io.opentelemetry.javaagent.shaded.io.opentelemetry.context.Context"),
    BATCH_JOB("org.springframework.batch.core.scope.context.JobSynchronizationManager"),
    BATCH_STEP("org.springframework.batch.core.scope.context.StepSynchronizationManager"),
    DYNAMIC_DATASOURCE("com.baomidou.dynamic.datasource.tx.TransactionContext"),
    GRPC("io.grpc.Context"),
    LOG4J("org.apache.logging.log4j.ThreadContext"),
    SENTRY("io.sentry.IScopes"),
    SHIRO("org.apache.shiro.util.ThreadContext"),
    SHIRO_3("org.apache.shiro.util.ScopedValues"),
    TRANSMITTABLE("com.alibaba.ttl.TransmittableThreadLocal");

    private final @Nullable Class<?> type;

    Library(String className) {
        this.type = load(className);
    }

    public boolean isPresent() {
        return type != null;
    }

    Class<?> type() {
        return Objects.requireNonNull(type);
    }

    private static @Nullable Class<?> load(String className) {
        try {
            return Class.forName(className, false, Library.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }
}
