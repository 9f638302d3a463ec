package dev.fanout.internal.context.application;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes a source of tenants of each routing data source. */
final class RoutingDataSources {

    static final Method KEY = Objects.requireNonNull(
            ReflectionUtils.findMethod(AbstractRoutingDataSource.class, "determineCurrentLookupKey"));

    static {
        ReflectionUtils.makeAccessible(KEY);
    }

    private RoutingDataSources() {}

    /** Looks behind a bean too, as a {@code LazyConnectionDataSourceProxy}'s target is seldom a bean itself. */
    static void collect(@Nullable Object bean, List<String> ignored, IdentityHashMap<Object, TenantSource> sources) {
        if (bean instanceof DelegatingDataSource wrapper) {
            collect(wrapper.getTargetDataSource(), ignored, sources);
        } else if (bean instanceof AbstractRoutingDataSource routing && !sources.containsKey(routing)) {
            String name = ClassUtils.getUserClass(routing).getName();
            if (!ignored.contains(name)) {
                sources.put(
                        routing,
                        new TenantSource(
                                "key from " + name,
                                " If the key is no tenant, list " + name + " in fanout.context.ignore.",
                                () -> keyOf(routing)));
            }
            targetsOf(routing).forEach(target -> collect(target, ignored, sources));
        }
    }

    /** Workers are outside the caller's transaction on purpose, so its choice of a replica is no difference. */
    private static @Nullable Object keyOf(AbstractRoutingDataSource routing) {
        if (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            return ReflectionUtils.invokeMethod(KEY, routing);
        }
        TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
        try {
            return ReflectionUtils.invokeMethod(KEY, routing);
        } finally {
            TransactionSynchronizationManager.setCurrentTransactionReadOnly(true);
        }
    }

    private static Collection<DataSource> targetsOf(AbstractRoutingDataSource routing) {
        try {
            return routing.getResolvedDataSources().values();
        } catch (IllegalStateException resolvesThemItself) {
            return List.of();
        }
    }
}
