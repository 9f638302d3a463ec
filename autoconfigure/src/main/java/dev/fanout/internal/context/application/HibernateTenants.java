package dev.fanout.internal.context.application;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.function.Supplier;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.springframework.util.function.SingletonSupplier;

/** Makes a source of tenants of a session factory, which is asked only at the first call, as it may still be starting. */
final class HibernateTenants {

    private HibernateTenants() {}

    static void collect(Object bean, IdentityHashMap<Object, TenantSource> sources) {
        if (bean instanceof EntityManagerFactory factory) {
            Supplier<Optional<CurrentTenantIdentifierResolver<Object>>> resolver =
                    SingletonSupplier.of(() -> resolverOf(factory));
            sources.put(
                    factory,
                    new TenantSource(
                            "tenant from Hibernate's CurrentTenantIdentifierResolver",
                            "",
                            () -> resolver.get()
                                    .map(CurrentTenantIdentifierResolver::resolveCurrentTenantIdentifier)
                                    .orElse(null)));
        }
    }

    private static Optional<CurrentTenantIdentifierResolver<Object>> resolverOf(EntityManagerFactory factory) {
        try {
            return Optional.ofNullable(factory.unwrap(SessionFactoryImplementor.class))
                    .map(SessionFactoryImplementor::getCurrentTenantIdentifierResolver);
        } catch (PersistenceException anotherProvider) {
            return Optional.empty();
        }
    }
}
