package dev.fanout.transaction;

import static dev.fanout.TransactionPolicy.FENCE;

import dev.fanout.Limited;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import reactor.core.publisher.Mono;

/** A JPA application with eight purchases and a pool of one connection, which no slice could get. */
@EnableAutoConfiguration
@EnableJpaRepositories(considerNestedRepositories = true)
@Import({Store.Pricing.class, Store.Audit.class})
class Store {

    static final int ROWS = 8;
    static final ThreadLocal<Purchase> CURRENT = new ThreadLocal<>();

    static ConfigurableApplicationContext start(WebApplicationType type, List<Class<?>> more, String... properties) {
        ConfigurableApplicationContext store = new SpringApplicationBuilder(Store.class)
                .sources(more.toArray(Class<?>[]::new))
                .web(type)
                .properties(
                        "spring.main.banner-mode=off",
                        "spring.main.log-startup-info=false",
                        "logging.level.org=warn",
                        "logging.level.com.zaxxer=warn",
                        "spring.jpa.hibernate.ddl-auto=create-only",
                        "spring.datasource.hikari.maximum-pool-size=1")
                .properties(properties)
                .run();
        store.getBean(Purchases.class)
                .saveAll(IntStream.range(0, ROWS)
                        .mapToObj(id -> new Purchase(id, id < 2 ? "ann" : "bob"))
                        .toList());
        return store;
    }

    @Bean
    PersistenceManagedTypes entities() {
        return PersistenceManagedTypes.of(Purchase.class.getName());
    }

    interface Purchases extends JpaRepository<Purchase, Integer> {

        List<Purchase> findByTenant(String tenant);

        @Limited(2)
        List<Purchase> findByIdIn(Collection<Integer> ids);
    }

    record Priced() {}

    static class Pricing {

        @Limited(value = ROWS, transaction = FENCE)
        public void fenced(List<Purchase> purchases, Consumer<Purchase> work) {
            purchases.forEach(work);
        }

        @Limited(ROWS)
        public void joined(List<Purchase> purchases, Consumer<Purchase> work) {
            purchases.forEach(work);
        }

        @Limited(ROWS)
        public Mono<Void> reactive(List<Integer> items, Runnable work) {
            return Mono.fromRunnable(work);
        }

        @Transactional
        @Limited(value = ROWS, transaction = FENCE)
        public void inOwnTransaction(List<Purchase> purchases, Consumer<Purchase> work) {
            purchases.forEach(work);
        }
    }

    static class Audit {

        @Transactional
        public void record() {}

        @TransactionalEventListener
        public void on(Priced event) {}
    }
}
