package dev.fanout.transaction;

import static dev.fanout.TransactionPolicy.DETACH;
import static dev.fanout.testing.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.OneToMany;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.PageImpl;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Entities that no declared type shows, loaded on workers while the open-in-view session is still unused. */
class DetachedEntityTests {

    private static final List<Integer> IDS = List.of(1, 2, 3);

    private static ConfigurableApplicationContext store;
    private static Store.Purchases purchases;
    private static TransactionTemplate transaction;
    private static Plan plan;

    private final int oldPrice = load(1).price();
    private final int newPrice = oldPrice + 1;

    @BeforeAll
    static void start() {
        store = Store.start(WebApplicationType.NONE, List.of(Loader.class));
        purchases = store.getBean(Store.Purchases.class);
        transaction = store.getBean(TransactionTemplate.class);
        plan = store.getBean(FanOut.class).limited(2);
    }

    @AfterAll
    static void stop() {
        store.close();
    }

    static Stream<Named<Supplier<List<Purchase>>>> loads() {
        return Stream.of(
                named("map", () -> plan.map(IDS, id -> load(id))),
                named("batches", () -> plan.mapBatches(IDS, 2, purchases::findAllById)),
                named("a stream", () -> plan.stream(IDS, id -> load(id)).toList()),
                named(
                        "a future",
                        () -> plan.mapAsync(IDS, id -> CompletableFuture.completedFuture(load(id)))
                                .join()),
                named(
                        "outcomes",
                        () -> plan.settle(IDS, id -> load(id)).stream()
                                .map(Outcome::value)
                                .toList()),
                named(
                        "optionals",
                        () -> plan.map(IDS, purchases::findById).stream()
                                .map(Optional::orElseThrow)
                                .toList()),
                named(
                        "entries",
                        () -> plan.map(IDS, id -> Map.entry(id, load(id))).stream()
                                .map(Map.Entry::getValue)
                                .toList()),
                named(
                        "maps",
                        () -> plan.map(IDS, id -> Map.of(0, load(id))).stream()
                                .map(map -> map.get(0))
                                .toList()),
                named(
                        "fields",
                        () -> plan.map(IDS, id -> new Line(load(id))).stream()
                                .map(Line::purchase)
                                .toList()),
                named(
                        "a field of an open type",
                        () -> plan.map(IDS, id -> new Rows(List.of(load(id)))).stream()
                                .map(rows -> (Purchase) rows.all().getFirst())
                                .toList()),
                named(
                        "a generic field",
                        () -> plan.map(IDS, id -> new Box<>(load(id))).stream()
                                .map(Box::value)
                                .toList()),
                named(
                        "a page",
                        () -> plan.map(IDS, id -> new PageImpl<>(List.of(load(id))))
                                .getFirst()
                                .getContent()),
                named(
                        "a nested call",
                        () -> plan.map(IDS, id -> plan.map(IDS, other -> load(other)))
                                .getFirst()),
                named(
                        "an open interface",
                        () -> store.getBean(Loader.class).rows(IDS).stream()
                                .map(Purchase.class::cast)
                                .toList()));
    }

    @ParameterizedTest
    @MethodSource("loads")
    void aTransactionThatWouldLoseAChangeFails(Supplier<List<Purchase>> load) {
        assertThatThrownBy(() -> inView(() -> {
                    List<Purchase> loaded = load.get();
                    transaction.executeWithoutResult(_ -> {
                        purchases.deleteById(Store.ROWS - 1);
                        loaded.getLast().setPrice(newPrice);
                    });
                }))
                .rootCause()
                .isInstanceOf(FanOutException.class)
                .hasMessageContainingAll("Purchase.price", "detached", "Call save");
        assertThat(purchases.count()).isEqualTo(Store.ROWS);
    }

    @Test
    void aChangedCollectionCounts() {
        assertThatThrownBy(() -> inView(() -> {
                    List<Purchase> loaded = plan.map(
                            IDS,
                            id -> transaction.execute(_ -> {
                                Purchase purchase = load(id);
                                purchase.tags().clear();
                                return purchase;
                            }));
                    transaction.executeWithoutResult(
                            _ -> loaded.getFirst().tags().add("gift"));
                }))
                .rootCause()
                .hasMessageContaining("Purchase.tags");
    }

    @Test
    void changesThatAreSavedInTheirTransactionPass() {
        inView(() -> {
            List<Purchase> loaded = plan.map(IDS, id -> load(id));
            transaction.executeWithoutResult(_ -> {
                loaded.forEach(purchase -> purchase.setPrice(newPrice));
                loaded.forEach(purchases::saveAndFlush);
            });
        });

        assertThat(purchases.findAllById(IDS)).extracting(Purchase::price).containsOnly(newPrice);
    }

    @Test
    void changesThatAreSavedOneByOneAfterwardsPass() {
        inView(() -> {
            List<Purchase> loaded = plan.map(IDS, id -> load(id));
            loaded.forEach(purchase -> purchase.setPrice(newPrice));
            loaded.forEach(purchases::save);
        });

        assertThat(purchases.findAllById(IDS)).extracting(Purchase::price).containsOnly(newPrice);
    }

    @Test
    void changesThatAreSavedWithSqlPass() {
        inView(() -> {
            List<Purchase> loaded = plan.map(IDS, id -> load(id));
            load(1);
            for (int price : List.of(newPrice + 1, oldPrice, newPrice)) {
                transaction.executeWithoutResult(_ -> {
                    loaded.forEach(purchase -> purchase.setPrice(price));
                    store.getBean(JdbcTemplate.class).update("update purchase set price = ?", price);
                });
            }
        });

        assertThat(purchases.findAllById(IDS)).extracting(Purchase::price).containsOnly(newPrice);
    }

    @Test
    void changesThatALoopWouldNotSaveOrThatAreDeclaredDetachedPass() {
        TransactionTemplate readOnly = new TransactionTemplate(transaction.getTransactionManager());
        readOnly.setReadOnly(true);

        inView(() -> {
            List<Purchase> read = plan.map(IDS, id -> load(id));
            List<Purchase> fresh = plan.map(IDS, id -> new Purchase(Store.ROWS + id, "ann"));
            List<Purchase> detached = plan.transaction(DETACH).map(IDS, id -> load(id));
            readOnly.executeWithoutResult(_ -> read.getFirst().setPrice(newPrice));
            transaction.executeWithoutResult(_ -> {
                fresh.getFirst().setPrice(newPrice);
                detached.getFirst().setPrice(newPrice);
            });
        });

        assertThat(load(1).price()).isEqualTo(oldPrice);
    }

    @Test
    void aCopyInTheSessionDoesNotHideTheLoss() {
        assertThatThrownBy(() -> inView(() -> {
                    List<Purchase> loaded = plan.map(IDS, id -> load(id));
                    transaction.executeWithoutResult(_ -> {
                        purchases.findAll();
                        loaded.getFirst().setPrice(newPrice);
                    });
                }))
                .rootCause()
                .hasMessageContaining("Purchase.price");
    }

    @Test
    void richMappingsFailOnlyForAChangeThatIsLost() {
        try (Sessions baskets = new Sessions(Basket.class, settings -> settings.addAnnotatedClass(Item.class))) {
            baskets.transaction.executeWithoutResult(_ -> baskets.entities.persist(new Basket()));
            Consumer<Consumer<Basket>> change = edit -> Sessions.inView(baskets.factory, () -> {
                Basket basket = plan.map(List.of(1L), id -> baskets.entities.find(Basket.class, id))
                        .getFirst();
                baskets.transaction.executeWithoutResult(_ -> edit.accept(basket));
                return null;
            });

            change.accept(basket -> basket.total = BigDecimal.TEN);
            change.accept(basket -> basket.origin = "cannot be updated");
            change.accept(basket -> {
                basket.total = new BigDecimal("10.001");
                basket.items.add(new Item());
                baskets.entities.merge(basket);
            });
            assertThatThrownBy(() -> change.accept(basket -> basket.items.getFirst().picture[0]++))
                    .isInstanceOf(FanOutException.class)
                    .hasMessageContaining("Item.picture");
            assertThatThrownBy(() -> change.accept(basket -> basket.items.add(new Item())))
                    .isInstanceOf(FanOutException.class)
                    .hasMessageContaining("Basket.items");
        }
    }

    @Test
    void aResultMayWrapAnAssociationThatIsNotLoaded() {
        inView(() -> assertThat(plan.map(IDS, id -> Collections.unmodifiableSet(load(id).tags()))
                        .size())
                .isEqualTo(3));
    }

    @Test
    void theRequestDoesNotKeepEntitiesThatTheApplicationHasDropped() {
        inView(() -> {
            WeakReference<Purchase> loaded =
                    new WeakReference<>(plan.map(IDS, id -> load(id)).getFirst());

            eventually(() -> {
                System.gc();
                assertThat(loaded.refersTo(null)).isTrue();
            });
        });
    }

    private static Purchase load(int id) {
        return purchases.findById(id).orElseThrow();
    }

    private static void inView(Runnable request) {
        Sessions.inView(store.getBean(EntityManagerFactory.class), () -> {
            request.run();
            return null;
        });
    }

    @Entity
    static class Basket {

        @Id
        Long id = 1L;

        BigDecimal total = new BigDecimal("10.00");

        @Column(updatable = false)
        String origin = "shop";

        /** Hibernate gives each item a hidden property for this. */
        @OneToMany(cascade = CascadeType.ALL, fetch = FetchType.EAGER)
        @JoinColumn(nullable = false)
        List<Item> items = new ArrayList<>(List.of(new Item()));
    }

    @Entity
    static class Item {

        @Id
        @GeneratedValue
        Long id;

        byte[] picture = {1};
    }

    record Line(Purchase purchase) {}

    record Rows(List<Row> all) {}

    record Box<T>(T value) {}

    static class Loader {

        @Limited(2)
        public List<Row> rows(List<Integer> ids) {
            return List.copyOf(purchases.findAllById(ids));
        }
    }
}
