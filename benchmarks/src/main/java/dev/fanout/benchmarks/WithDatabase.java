package dev.fanout.benchmarks;

import dev.fanout.Limited;
import dev.fanout.TransactionPolicy;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** A request to Tomcat that loads a row for each item, calls a service for each, and saves the answers, on one connection. */
final class WithDatabase {

    /** Requests to a service that answers at once, as the slow ones are too few to have Tomcat and Hibernate compiled. */
    private static final int QUICK_WARM_UPS = 300;

    private WithDatabase() {}

    /** The path says what holds the connection, and then names the policy, as in {@code open-in-view/FENCE}. */
    static Call request(Job job, String path) {
        ApplicationContext application = Applications.withFanout(
                job,
                List.of(Pages.class, Service.class),
                "server.address=127.0.0.1",
                "server.port=0",
                "spring.datasource.url=" + Postgres.start(),
                "spring.datasource.hikari.maximum-pool-size=1",
                "spring.jpa.open-in-view=true",
                "spring.jpa.hibernate.ddl-auto=create-only");
        JdbcTemplate jdbc = application.getBean(JdbcTemplate.class);
        jdbc.update(
                "insert into quote (id, answer) select n, '' from generate_series(0, ?) n",
                job.load().size() - 1);
        RestClient client = RestClient.create(
                "http://127.0.0.1:" + application.getEnvironment().getRequiredProperty("local.server.port"));
        Supplier<Object> request = () -> client.get().uri("/" + path).retrieve().toBodilessEntity();

        Pages pages = application.getBean(Pages.class);
        for (int i = 0; i < QUICK_WARM_UPS; i++) {
            String answer = "warm-up " + i;
            pages.remoteCall = quote -> quote.answer = answer;
            var _ = request.get();
        }

        UnaryOperator<Object> task = job.newTask();
        pages.remoteCall = quote -> quote.answer = "" + task.apply(job.items().get(quote.id));
        List<String> expected = Mapper.loop(job.load().type().results(job.load().size()), String::valueOf);
        return new Call(request::get, response -> {
            ResultCheck.verify(jdbc.queryForList("select answer from quote order by id", String.class), expected);
            jdbc.update("update quote set answer = ''");
        });
    }

    @Entity(name = "Quote")
    static class Quote {

        @Id
        int id;

        String answer = "";
    }

    static class Service {

        @Limited(limitString = Fanouts.LIMIT, transaction = TransactionPolicy.FENCE)
        public void fenced(List<Quote> quotes, Consumer<Quote> remoteCall) {
            quotes.forEach(remoteCall);
        }

        @Limited(limitString = Fanouts.LIMIT)
        public void joined(List<Quote> quotes, Consumer<Quote> remoteCall) {
            quotes.forEach(remoteCall);
        }
    }

    @RestController
    static class Pages {

        private final Service service;
        private final EntityManager entities;
        private final TransactionTemplate transaction;

        volatile Consumer<Quote> remoteCall = quote -> {};

        Pages(Service service, EntityManager entities, TransactionTemplate transaction) {
            this.service = service;
            this.entities = entities;
            this.transaction = transaction;
        }

        @Bean
        static PersistenceManagedTypes managedTypes() {
            return PersistenceManagedTypes.of(Quote.class.getName());
        }

        @GetMapping("/transaction/{policy}")
        void inTransaction(@PathVariable TransactionPolicy policy) {
            transaction.executeWithoutResult(status -> loadAndCall(policy));
        }

        @GetMapping("/open-in-view/{policy}")
        void inView(@PathVariable TransactionPolicy policy) {
            loadAndCall(policy);
            transaction.executeWithoutResult(status -> entities.flush());
        }

        private void loadAndCall(TransactionPolicy policy) {
            List<Quote> quotes = entities.createQuery("from Quote", Quote.class).getResultList();
            if (policy == TransactionPolicy.FENCE) {
                service.fenced(quotes, remoteCall);
            } else {
                service.joined(quotes, remoteCall);
            }
        }
    }
}
