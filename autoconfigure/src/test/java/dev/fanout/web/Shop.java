package dev.fanout.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.TransactionPolicy;
import dev.fanout.testing.Latches;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** An MVC application with Security, JPA and open-in-view. */
@EnableAutoConfiguration
@EnableJpaRepositories(considerNestedRepositories = true)
@Import({Shop.Catalog.class, Shop.Pages.class, ScopedBeans.class})
class Shop {

    static final List<Integer> IDS = List.of(1, 2, 3, 4);

    @Bean
    SecurityFilterChain optionalLogin(HttpSecurity http) throws Exception {
        return http.httpBasic(Customizer.withDefaults()).build();
    }

    @Entity(name = "Product")
    static class Product {

        @Id
        int id;

        Product() {}

        Product(int id) {
            this.id = id;
        }
    }

    interface Products extends JpaRepository<Product, Integer> {

        @Query("select p from Product p order by p.id")
        Stream<Product> streamAll();
    }

    static class Catalog {

        private final Products products;

        Catalog(Products products) {
            this.products = products;
        }

        @Limited(4)
        List<Thread> look(List<Integer> ids) {
            assertThat(products.findAllById(ids)).hasSameSizeAs(ids);
            return List.of(Thread.currentThread());
        }

        @Limited(4)
        void add(List<Integer> ids) {
            ids.forEach(id -> products.saveAndFlush(new Product(id)));
        }

        @Limited(value = 4, transaction = TransactionPolicy.DETACH)
        void addDetached(List<Integer> ids) {
            add(ids);
        }

        @Limited(value = 4, transaction = TransactionPolicy.DETACH)
        List<Integer> ids(Stream<Product> all, CountDownLatch together) {
            Latches.meet(together);
            return all.map(product -> product.id).toList();
        }
    }

    @RestController
    static class Pages {

        final CountDownLatch poolExhausted = new CountDownLatch(2);

        private final Catalog catalog;
        private final Products products;
        private final EntityManager entities;
        private final FanOut fanOut;

        Pages(Catalog catalog, Products products, EntityManager entities, FanOut fanOut) {
            this.catalog = catalog;
            this.products = products;
            this.entities = entities;
            this.fanOut = fanOut;
        }

        @GetMapping("/unused-session")
        String unusedSession() {
            return whereSlicesRun();
        }

        @GetMapping("/connection")
        String connection() {
            products.count();
            Latches.meet(poolExhausted);
            return whereSlicesRun();
        }

        @GetMapping("/reference")
        String reference() {
            entities.getReference(Product.class, 1);
            return whereSlicesRun();
        }

        @GetMapping("/detached")
        String detached() {
            products.count();
            Thread caller = Thread.currentThread();
            CountDownLatch together = new CountDownLatch(IDS.size());
            return fanOut.parallel()
                            .transaction(TransactionPolicy.DETACH)
                            .map(IDS, id -> {
                                Latches.meet(together);
                                return Thread.currentThread();
                            })
                            .contains(caller)
                    ? "caller"
                    : "workers";
        }

        @GetMapping("/callable")
        Callable<String> callable() {
            return () -> Thread.currentThread().getName();
        }

        @GetMapping("/who")
        String who() {
            return Set.copyOf(fanOut.parallel()
                            .map(
                                    IDS,
                                    id -> SecurityContextHolder.getContext()
                                                    .getAuthentication()
                                                    .getName() + " " + LocaleContextHolder.getLocale()))
                    .toString();
        }

        private String whereSlicesRun() {
            return catalog.look(IDS).contains(Thread.currentThread()) ? "caller" : "workers";
        }
    }
}
