package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.TransactionPolicy;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.FilterType;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(60)
class TransactionsExamplesTests {

    private static final List<Integer> THIRD_FAILS = List.of(1, 2, 1, 4);

    private static ConfigurableApplicationContext context;

    private final JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
    private final TransactionTemplate transaction = context.getBean(TransactionTemplate.class);
    private final Orders orders = context.getBean(Orders.class);
    private final Products products = context.getBean(Products.class);
    private final Plan detached = context.getBean(FanOut.class).limited(2).transaction(TransactionPolicy.DETACH);

    @BeforeAll
    static void start() {
        context = new SpringApplicationBuilder(Shop.class, Orders.class, Pricing.class, Catalog.class)
                .web(WebApplicationType.NONE)
                .properties("spring.main.banner-mode=off", "logging.level.org=warn")
                .run();
        context.getBean(JdbcTemplate.class).execute("create table orders (id int primary key)");
    }

    @AfterAll
    static void stop() {
        context.close();
    }

    @BeforeEach
    void reset() {
        jdbc.update("delete from orders");
        products.saveAll(Stream.of("a", "bb", "ccc").map(Product::new).toList());
    }

    @Test
    void fencedSlicesOverlapAndTheCallerSavesTheirChanges() {
        context.getBean(Catalog.class).refreshPrices();
        assertThat(prices()).containsExactly(1, 2, 3);
    }

    @Test
    void aCallersRollbackUndoesJoinedSlices() {
        transaction.executeWithoutResult(status -> {
            orders.reserve(List.of(1, 2, 3));
            assertThat(orderCount()).isEqualTo(3);
            status.setRollbackOnly();
        });
        assertThat(orderCount()).isZero();
    }

    @Test
    void theCallersStaleEntityOverwritesADetachedSlicesUpdate() {
        transaction.executeWithoutResult(status -> {
            Product stale = products.findById("a").orElseThrow();
            detached.forEach(List.of("a", "bb"), sku -> jdbc.update("update product set price = 9 where sku = ?", sku));
            stale.name = "renamed";
        });
        assertThat(prices()).containsExactly(0, 9, 0);
    }

    @Test
    void aDetachedSlicesEventIsDroppedUnlessItHasATransaction() {
        transaction.executeWithoutResult(status -> {
            detached.forEach(List.of(new Reserved(1)), context::publishEvent);
            detached.forEach(
                    List.of(new Reserved(2)),
                    event -> transaction.executeWithoutResult(own -> context.publishEvent(event)));
        });
        assertThat(orders.heard()).containsExactly(new Reserved(2));
    }

    @Test
    void aTransactionalSeriesIsAtomic() {
        assertThatThrownBy(() -> orders.importAll(THIRD_FAILS)).isInstanceOf(DuplicateKeyException.class);
        assertThat(orderCount()).isZero();
    }

    @Test
    void aDetachedSeriesKeepsTheSlicesBeforeAFailure() {
        assertThatThrownBy(() -> orders.importEach(THIRD_FAILS)).isInstanceOf(DuplicateKeyException.class);
        assertThat(orderCount()).isEqualTo(2);
    }

    private List<Integer> prices() {
        return jdbc.queryForList("select price from product order by sku", Integer.class);
    }

    private int orderCount() {
        return jdbc.queryForObject("select count(*) from orders", int.class);
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters = @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Products.class))
    static class Shop {

        @Bean
        PersistenceManagedTypes entities() {
            return PersistenceManagedTypes.of(Product.class.getName());
        }
    }

    @Entity(name = "Product")
    static class Product {

        @Id
        String sku;

        String name;
        int price;

        Product() {}

        Product(String sku) {
            this.sku = sku;
        }

        String getSku() {
            return sku;
        }

        void setPrice(int price) {
            this.price = price;
        }
    }

    interface Products extends JpaRepository<Product, String> {}

    /** Answers only once all three products have been asked for. */
    static class Supplier {

        private final CountDownLatch together = new CountDownLatch(3);

        int price(String sku) {
            together.countDown();
            assertThatNoException().isThrownBy(together::await);
            return sku.length();
        }
    }

    static class Pricing {

        private final Supplier supplier = new Supplier();

        @Limited(value = 8, transaction = TransactionPolicy.FENCE)
        public void reprice(List<Product> products) {
            products.forEach(product -> product.setPrice(supplier.price(product.getSku())));
        }
    }

    static class Catalog {

        private final Pricing pricing;
        private final Products products;

        Catalog(Pricing pricing, Products products) {
            this.pricing = pricing;
            this.products = products;
        }

        @Transactional
        public void refreshPrices() {
            pricing.reprice(products.findAll());
        }
    }

    record Reserved(int id) {}

    static class Orders {

        private final List<Reserved> heard = new CopyOnWriteArrayList<>();
        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Limited(8)
        public void reserve(List<Integer> ids) {
            ids.forEach(id -> jdbc.update("insert into orders values (?)", id));
        }

        @Series
        @Transactional
        public void importAll(List<Integer> ids) {
            ids.forEach(id -> jdbc.update("insert into orders values (?)", id));
        }

        @Series(transaction = TransactionPolicy.DETACH)
        @Transactional
        public void importEach(List<Integer> ids) {
            ids.forEach(id -> jdbc.update("insert into orders values (?)", id));
        }

        @TransactionalEventListener
        public void on(Reserved event) {
            heard.add(event);
        }

        public List<Reserved> heard() {
            return heard;
        }
    }
}
