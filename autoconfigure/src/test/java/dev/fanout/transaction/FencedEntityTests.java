package dev.fanout.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Latches;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.BytecodeProviderInitiator;
import org.hibernate.engine.spi.SelfDirtinessTracker;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.OverridingClassLoader;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** What fenced slices may do with the caller's entities, plain and bytecode-enhanced. */
@Timeout(300)
class FencedEntityTests {

    private static final int ROWS = 8;

    private static StandaloneFanOut fanOut;
    private static Plan fenced;
    private static Sessions plain;
    private static Sessions enhanced;

    @BeforeAll
    static void start() throws ClassNotFoundException {
        fanOut = StandaloneFanOut.builder().build();
        fenced = fanOut.limited(ROWS).transaction(TransactionPolicy.FENCE);
        Class<?> enhancedClass = new Enhancing().loadClass(Purchase.class.getName());
        assertThat(SelfDirtinessTracker.class).isAssignableFrom(enhancedClass);
        plain = new Sessions(Purchase.class, settings -> {});
        enhanced = new Sessions(enhancedClass, settings -> {});
        both().forEach(database -> {
            for (int id = 1; id <= ROWS; id++) {
                database.jdbc.update("insert into purchase (id, price) values (?, 7)", -id);
                database.jdbc.update(
                        "insert into purchase (id, price, previous_id, notes) values (?, 0, ?, 'fragile')", id, -id);
            }
        });
    }

    @AfterAll
    static void stop() {
        fanOut.close();
        both().forEach(Sessions::close);
    }

    static Stream<Sessions> both() {
        return Stream.of(plain, enhanced);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("both")
    void thousandsOfCallsLoseNoChange(Sessions database) {
        int calls = 2_000;
        for (int call = 0; call < calls; call++) {
            database.transaction.executeWithoutResult(
                    status -> fenced.forEach(load(database, ""), row -> row.setPrice(row.price() + 1)));
        }
        assertThat(database.jdbc.queryForList("select price from purchase where id > 0", int.class))
                .hasSize(ROWS)
                .containsOnly(calls);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("both")
    void fetchedAssociationsCanBeReadAndChanged(Sessions database) {
        CountDownLatch together = new CountDownLatch(ROWS);
        database.transaction.executeWithoutResult(status ->
                fenced.forEach(load(database, "join fetch p.previous left join fetch p.tags"), row -> {
                    Latches.meet(together);
                    row.tags().add("was " + row.previous().price());
                }));
        assertThat(database.jdbc.queryForList("select tags from purchase_tags", String.class))
                .hasSize(ROWS)
                .containsOnly("was 7");
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("both")
    void aLazyAssociationFailsTheCall(Sessions database) {
        assertIsTouch(database, row -> assertThat(row.previous().price()).isEqualTo(7));
        assertIsTouch(database, row -> assertThat(row.tags().contains("new")).isFalse());
    }

    @Test
    void theFailureNamesWhatWasLoaded() {
        plain.transaction.executeWithoutResult(status -> {
            List<Row> rows = load(plain, "").subList(0, 1);
            assertThatThrownBy(() -> fenced.forEach(rows, row -> row.previous().price()))
                    .hasMessageContaining("Purchase)");
            assertThatThrownBy(() -> fenced.map(rows, row -> row.tags().contains("new")))
                    .hasMessageContaining("Purchase.tags)");
        });
    }

    @Test
    void aLazyFieldFailsTheCall() {
        assertIsTouch(enhanced, row -> assertThat(row.notes()).isEqualTo("fragile"));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("both")
    void aLazyLoadInADetachedSliceFailsEveryTime(Sessions database) {
        Plan detached = fanOut.limited(ROWS).transaction(TransactionPolicy.DETACH);
        database.transaction.executeWithoutResult(_ -> {
            List<Row> rows = load(database, "");

            assertThatThrownBy(() -> detached.map(rows, row -> row.previous().price()))
                    .isInstanceOf(FanOutException.class)
                    .hasMessageContainingAll("lazy association", "caller's session", "Fetch it before the call");

            assertThat(CompletableFuture.supplyAsync(
                                    () -> rows.getFirst().previous().price())
                            .join())
                    .isEqualTo(7);
        });
    }

    @Test
    void aFenceAlsoCatchesALazyLoadThroughASuspendedSession() {
        TransactionTemplate inner = new TransactionTemplate(plain.transaction.getTransactionManager());
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        plain.transaction.executeWithoutResult(outer -> {
            List<Row> rows = load(plain, "");
            assertThatThrownBy(() -> inner.executeWithoutResult(
                            status -> fenced.forEach(rows, row -> row.previous().price())))
                    .isInstanceOf(FanOutException.class);
        });
    }

    /** The slices hide the failure, on their own thread or another. Afterwards the same load works for anyone. */
    private static void assertIsTouch(Sessions database, Consumer<Row> load) {
        Consumer<Row> elsewhere =
                row -> CompletableFuture.runAsync(() -> load.accept(row), task -> new Thread(task).start())
                        .join();
        for (Consumer<Row> slice : List.of(load, elsewhere)) {
            Runnable caller = () -> {
                List<Row> rows = load(database, "");
                assertThatThrownBy(() -> fenced.onFailure(FailurePolicy.SKIP)
                                .map(rows.subList(0, 1), row -> catchThrowable(() -> slice.accept(row))))
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContainingAll("loaded a lazy association or field", "transaction = JOIN");
                rows.forEach(slice);
            };
            database.transaction.executeWithoutResult(status -> caller.run());
            Sessions.inView(database.factory, () -> {
                caller.run();
                return null;
            });
        }
    }

    private static List<Row> load(Sessions database, String fetch) {
        return database
                .entities
                .createQuery("from Purchase p " + fetch + " where p.id > 0", Object.class)
                .getResultList()
                .stream()
                .map(Row.class::cast)
                .toList();
    }

    /** Enhances {@link Purchase} as Hibernate's build plug-ins would. */
    private static final class Enhancing extends OverridingClassLoader {

        Enhancing() {
            super(Purchase.class.getClassLoader());
        }

        @Override
        protected boolean isEligibleForOverriding(String className) {
            return className.equals(Purchase.class.getName());
        }

        @Override
        protected byte[] transformIfNecessary(String name, byte[] bytes) {
            return BytecodeProviderInitiator.buildDefaultBytecodeProvider()
                    .getEnhancer(new DefaultEnhancementContext())
                    .enhance(name, bytes);
        }
    }
}
