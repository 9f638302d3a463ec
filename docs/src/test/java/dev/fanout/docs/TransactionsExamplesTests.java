package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Series;
import dev.fanout.TransactionPolicy;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(60)
class TransactionsExamplesTests {

    private static final List<Integer> THIRD_FAILS = List.of(1, 2, 1, 4);

    @Test
    void aCallersRollbackUndoesJoinedSlices() {
        assertRowsAfter(
                0,
                context -> context.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
                    context.getBean(Orders.class).reserve(List.of(1, 2, 3));
                    status.setRollbackOnly();
                }));
    }

    @Test
    void detachedSlicesRunOutsideTheCallersTransaction() {
        assertRowsAfter(
                0,
                context -> context.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
                    List<String> skus = List.of("a", "b");
                    Client client = new Client();
                    assertThat(context.getBean(Orders.class).prices(skus)).containsExactly("a outside", "b outside");
                    FanOut fanOut = context.getBean(FanOut.class);
                    List<String> prices = fanOut.limited(8)
                            .transaction(TransactionPolicy.DETACH)
                            .map(skus, client::price);
                    assertThat(prices).containsExactly("a outside", "b outside");
                }));
    }

    @Test
    void aTransactionalSeriesIsAtomic() {
        assertRowsAfter(
                0,
                context -> assertThatThrownBy(
                                () -> context.getBean(Orders.class).importAll(THIRD_FAILS))
                        .isInstanceOf(DuplicateKeyException.class));
    }

    @Test
    void aDetachedSeriesKeepsTheSlicesBeforeAFailure() {
        assertRowsAfter(
                2,
                context -> assertThatThrownBy(
                                () -> context.getBean(Orders.class).importEach(THIRD_FAILS))
                        .isInstanceOf(DuplicateKeyException.class));
    }

    private static void assertRowsAfter(int rows, Consumer<ApplicationContext> work) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        TransactionAutoConfiguration.class,
                        FanOutAutoConfiguration.class))
                .withBean(Orders.class)
                .run(context -> {
                    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
                    jdbc.execute("create table orders (id int primary key)");
                    work.accept(context);
                    assertThat(jdbc.queryForObject("select count(*) from orders", int.class))
                            .isEqualTo(rows);
                });
    }

    static class Client {

        String price(String sku) {
            return sku + (TransactionSynchronizationManager.isActualTransactionActive() ? " inside" : " outside");
        }
    }

    static class Orders {

        private final Client client = new Client();
        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Limited(8)
        public void reserve(List<Integer> ids) {
            ids.forEach(id -> jdbc.update("insert into orders values (?)", id));
        }

        @Limited(value = 8, transaction = TransactionPolicy.DETACH)
        public List<String> prices(List<String> skus) {
            return skus.stream().map(client::price).toList();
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
    }
}
