package dev.fanout.transaction;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.SessionFactory;
import org.hibernate.boot.registry.BootstrapServiceRegistryBuilder;
import org.hibernate.cfg.Configuration;
import org.hibernate.cfg.JdbcSettings;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequest;

/** Hibernate for one entity class, on a database of its own. */
final class Sessions implements AutoCloseable {

    private final HikariDataSource pool = new HikariDataSource();

    final JdbcTemplate jdbc = new JdbcTemplate(pool);
    final SessionFactory factory;
    final EntityManager entities;
    final TransactionTemplate transaction;

    Sessions(Class<?> entity, Consumer<Configuration> settings) {
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        Configuration configuration = new Configuration(new BootstrapServiceRegistryBuilder()
                        .applyClassLoader(entity.getClassLoader())
                        .build())
                .addAnnotatedClass(entity)
                .setProperty("hibernate.hbm2ddl.auto", "create-only");
        configuration.getProperties().put(JdbcSettings.JAKARTA_NON_JTA_DATASOURCE, pool);
        settings.accept(configuration);
        factory = configuration.buildSessionFactory();
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        transaction = new TransactionTemplate(new JpaTransactionManager(factory));
    }

    /** Runs a request's work as {@code spring.jpa.open-in-view} does. */
    static <T> T inView(EntityManagerFactory factory, Supplier<T> work) {
        OpenEntityManagerInViewInterceptor interceptor = new OpenEntityManagerInViewInterceptor();
        interceptor.setEntityManagerFactory(factory);
        WebRequest request = new ServletWebRequest(new MockHttpServletRequest());
        interceptor.preHandle(request);
        try {
            return work.get();
        } finally {
            interceptor.afterCompletion(request, null);
        }
    }

    @Override
    public void close() {
        factory.close();
        pool.close();
    }
}
