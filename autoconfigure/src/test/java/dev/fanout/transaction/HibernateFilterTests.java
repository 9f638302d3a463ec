package dev.fanout.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.Session;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A request's first query is in a slice, after an interceptor has set filters on the open-in-view session. */
@Timeout(120)
class HibernateFilterTests {

    private static final List<Integer> TWO = List.of(1, 2);

    private static Sessions database;

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final StandaloneFanOut fanOut = StandaloneFanOut.builder().build();
    private final Plan fenced = fanOut.parallel().transaction(TransactionPolicy.FENCE);
    private final Plan detached = fanOut.parallel().transaction(TransactionPolicy.DETACH);

    @BeforeAll
    static void start() {
        database = new Sessions(Note.class, settings -> settings.setCurrentTenantIdentifierResolver(new Acme()));
        database.jdbc.update("insert into note (id, company, owner, age) values"
                + " (1, 'acme', 'ann', 1), (2, 'acme', 'bob', 1), (3, 'acme', 'ann', 9), (4, 'other', 'ann', 1)");
    }

    @AfterAll
    static void stop() {
        database.close();
    }

    @AfterEach
    void close() {
        fanOut.close();
    }

    @Test
    void slicesKeepAnEnabledFilter() {
        assertThat(requestAsAnn(() -> fanOut.parallel().map(TWO, item -> visible())))
                .containsOnly(List.of(1));
        assertThat(warnings.messages())
                .singleElement()
                .asString()
                .contains("Hibernate filters", "one by one", "FENCE", "autoEnabled")
                .doesNotContain("DETACH");
    }

    @Test
    void soDoTheSlicesOfAStreamAndOfAFuture() {
        assertThat(requestAsAnn(
                        () -> fanOut.parallel().stream(TWO, item -> visible()).toList()))
                .containsOnly(List.of(1));
        assertThat(requestAsAnn(() -> fanOut.parallel()
                        .mapAsync(TWO, item -> CompletableFuture.completedFuture(visible()))
                        .join()))
                .containsOnly(List.of(1));
    }

    @Test
    void filtersDoNotTakeAStreamOutOfItsTransaction() {
        List<List<Integer>> seen = new ArrayList<>();
        database.transaction.executeWithoutResult(status -> {
            onlyAnn(database.entities.unwrap(Session.class));
            var _ = fanOut.parallel().stream(TWO, item -> seen.add(visible()));
        });
        assertThat(seen).containsExactly(List.of(1), List.of(1));
    }

    @Test
    void detachedSlicesAreRefused() {
        List<Supplier<Object>> calls = List.of(
                () -> detached.map(TWO, item -> visible()),
                () -> detached.stream(TWO, item -> visible()).toList(),
                () -> detached.mapAsync(TWO, item -> CompletableFuture.completedFuture(visible()))
                        .join());
        for (Supplier<Object> call : calls) {
            assertThatThrownBy(() -> requestAsAnn(call)).hasMessageContainingAll("Hibernate filters", "JOIN");
        }
    }

    @Test
    void filtersThatEverySessionHasCostNoConcurrency() {
        CountDownLatch together = new CountDownLatch(2);
        assertThat(request(
                        session -> {},
                        () -> fanOut.parallel().map(TWO, item -> {
                            Latches.meet(together);
                            return visible();
                        })))
                .containsOnly(List.of(1, 2));
    }

    @Test
    void slicesKeepAChangeToSuchAFilter() {
        List<Consumer<Session>> changes = List.of(
                session -> session.disableFilter("recent"),
                session -> session.getEnabledFilter("recent").setParameter("days", 10));
        for (Consumer<Session> change : changes) {
            assertThat(request(change, () -> fanOut.parallel().map(TWO, item -> visible())))
                    .containsOnly(List.of(1, 2, 3));
        }
    }

    @Test
    void fencedSlicesOverlapAndCannotQueryWithoutTheFilter() {
        CountDownLatch together = new CountDownLatch(2);
        assertThat(requestAsAnn(() -> fenced.map(TWO, item -> {
                    Latches.meet(together);
                    return item;
                })))
                .isEqualTo(TWO);
        assertThatThrownBy(() -> requestAsAnn(() -> fenced.map(TWO, item -> visible())))
                .isInstanceOf(FanOutException.class);
    }

    private static void onlyAnn(Session session) {
        session.enableFilter("owner").setParameter("name", "ann");
    }

    private static <T> T requestAsAnn(Supplier<T> handler) {
        return request(HibernateFilterTests::onlyAnn, handler);
    }

    private static <T> T request(Consumer<Session> interceptor, Supplier<T> handler) {
        return Sessions.inView(database.factory, () -> {
            interceptor.accept(database.entities.unwrap(Session.class));
            return handler.get();
        });
    }

    private static List<Integer> visible() {
        return database.entities
                .createQuery("select id from Note order by id", Integer.class)
                .getResultList();
    }

    @Entity(name = "Note")
    @FilterDef(name = "owner", parameters = @ParamDef(name = "name", type = String.class))
    @FilterDef(
            name = "recent",
            autoEnabled = true,
            parameters = @ParamDef(name = "days", type = Integer.class, resolver = FiveDays.class))
    @Filter(name = "owner", condition = "owner = :name")
    @Filter(name = "recent", condition = "age <= :days")
    static class Note {

        @Id
        int id;

        @TenantId
        String company;

        String owner;
        int age;
    }

    public static class FiveDays implements Supplier<Integer> {

        @Override
        public Integer get() {
            return 5;
        }
    }

    private static final class Acme implements CurrentTenantIdentifierResolver<Object> {

        @Override
        public Object resolveCurrentTenantIdentifier() {
            return "acme";
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }
    }
}
