package dev.fanout.transaction;

import static dev.fanout.TransactionPolicy.DETACH;
import static dev.fanout.TransactionPolicy.FENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.fanout.Limited;
import dev.fanout.testing.Warnings;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.support.TransactionTemplate;

/** A call that is the first thing in its request, so that the open-in-view session is still unused. */
class OpenInViewTests {

    private static final List<Integer> IDS = List.of(0, 1, 2);

    private static ConfigurableApplicationContext store;

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Loader loader = store.getBean(Loader.class);
    private final Store.Purchases purchases = store.getBean(Store.Purchases.class);

    @BeforeAll
    static void start() {
        store = Store.start(WebApplicationType.NONE, List.of(Loader.class));
    }

    @AfterAll
    static void stop() {
        store.close();
    }

    static Stream<Named<Supplier<List<Purchase>>>> loads() {
        Loader loader = store.getBean(Loader.class);
        return Stream.of(
                named("a query", () -> store.getBean(Store.Purchases.class).findByIdIn(IDS)),
                named("an array", () -> List.of(loader.array(IDS))),
                named("a stream", () -> loader.stream(IDS).toList()),
                named("a future", () -> loader.future(IDS).join()),
                named(
                        "fields",
                        () -> loader.lines(IDS).values().stream()
                                .map(entry -> ((Line) entry).purchase().orElseThrow())
                                .toList()));
    }

    @ParameterizedTest
    @MethodSource("loads")
    void aLaterTransactionSavesChangesToTheEntitiesThatAMethodReturns(Supplier<List<Purchase>> load) {
        int price = purchases.findById(0).orElseThrow().price() + 1;

        inView(() -> {
            List<Purchase> loaded = load.get();
            assertThat(loaded)
                    .allSatisfy(purchase -> assertThat(purchase.tags()).isEmpty());
            store.getBean(TransactionTemplate.class)
                    .executeWithoutResult(_ -> loaded.forEach(purchase -> purchase.setPrice(price)));
            return loaded;
        });

        assertThat(purchases.findAllById(IDS)).extracting(Purchase::price).containsExactly(price, price, price);
    }

    @Test
    void aMethodThatLosesItsConcurrencyToTheSessionSaysSo() {
        assertThat(inView(() -> loader.joined(IDS)))
                .extracting(Purchase::tenant)
                .containsOnly(Thread.currentThread().getName());

        assertThat(warnings.messages()).singleElement().asString().contains("open-in-view", "FENCE", "DETACH");
    }

    @Test
    void otherMethodsKeepTheirConcurrency() {
        String caller = Thread.currentThread().getName();

        assertThat(inView(() -> loader.tree(IDS))).extracting(Node::value).doesNotContain(caller);
        assertThat(inView(() -> loader.fenced(IDS)))
                .extracting(Purchase::tenant)
                .doesNotContain(caller);
        assertThat(inView(() -> loader.detached(IDS)))
                .extracting(Purchase::tenant)
                .doesNotContain(caller);
        assertThat(warnings.messages()).isEmpty();
    }

    private static <T> T inView(Supplier<T> request) {
        return Sessions.inView(store.getBean(EntityManagerFactory.class), request);
    }

    sealed interface Entry {}

    record Line(Optional<Purchase> purchase) implements Entry {}

    /** Its type refers to itself in each way that could keep a search for entities going for ever. */
    @SuppressWarnings("rawtypes")
    record Node<T extends Comparable<T>, N extends Node>(T value, List<N> children, Node<T, Node<T, N>> deeper) {}

    static class Loader {

        private final Store.Purchases purchases;

        Loader(Store.Purchases purchases) {
            this.purchases = purchases;
        }

        @Limited(2)
        public Purchase[] array(List<Integer> ids) {
            return purchases.findAllById(ids).toArray(Purchase[]::new);
        }

        @Limited(2)
        public Stream<Purchase> stream(List<Integer> ids) {
            return purchases.findAllById(ids).stream();
        }

        @Limited(2)
        public CompletableFuture<List<Purchase>> future(List<Integer> ids) {
            return CompletableFuture.completedFuture(purchases.findAllById(ids));
        }

        @Limited(2)
        public Map<Integer, Entry> lines(List<Integer> ids) {
            return Map.of(ids.getFirst(), new Line(purchases.findById(ids.getFirst())));
        }

        @Limited(2)
        public List<Node<String, ?>> tree(List<Integer> ids) {
            return List.of(new Node<>(Thread.currentThread().getName(), List.of(), null));
        }

        @Limited(2)
        public List<Purchase> joined(List<Integer> ids) {
            return namedAfterThread(ids);
        }

        @Limited(value = 2, transaction = FENCE)
        public List<Purchase> fenced(List<Integer> ids) {
            return namedAfterThread(ids);
        }

        @Limited(value = 2, transaction = DETACH)
        public List<Purchase> detached(List<Integer> ids) {
            return namedAfterThread(ids);
        }

        private static List<Purchase> namedAfterThread(List<Integer> ids) {
            return List.of(new Purchase(ids.getFirst(), Thread.currentThread().getName()));
        }
    }
}
