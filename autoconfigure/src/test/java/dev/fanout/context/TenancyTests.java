package dev.fanout.context;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.acme.context.Current;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import io.github.neighbour.Neighbour;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;

/** A multi-tenant application on Tomcat, with a database for each tenant and nothing set up for Fanout. */
@Timeout(120)
class TenancyTests {

    private static final List<Integer> FOUR = List.of(1, 2, 3, 4);
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static ConfigurableApplicationContext server;

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @BeforeAll
    static void start() {
        server = new SpringApplicationBuilder(Tenants.class)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.tomcat.threads.max=4",
                        "server.tomcat.threads.min-spare=1",
                        "spring.main.banner-mode=off",
                        "spring.main.log-startup-info=false",
                        "logging.level.org=warn",
                        "spring.jpa.properties.hibernate.tenant_identifier_resolver=" + Resolver.class.getName())
                .run();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void forget() {
        Neighbour.STATE.remove();
        Neighbour.SCHEMA.remove();
        Current.clear();
    }

    @Test
    void eachTenantsWritesGoToItsOwnDatabaseAndItsSlicesMemoiseItsOwnUser() {
        List<String> tenants = IntStream.range(0, 40)
                .mapToObj(i -> i % 2 == 0 ? "north" : "south")
                .toList();
        assertThat(tenants.stream().map(tenant -> get("/write", tenant)).toList())
                .map(CompletableFuture::join)
                .isEqualTo(tenants.stream().map(tenant -> "[" + tenant + "]").toList());
        assertThat(rowsOf("north")).hasSize(80).containsOnly("north");
        assertThat(rowsOf("south")).hasSize(80).containsOnly("south");
        assertThat(rowsOf("shared")).isEmpty();
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void aStreamLosesTheRequestWhenThatEnds() {
        assertThat(get("/stream", "north").join()).isEqualTo("[north true]");
        Stream<String> late = server.getBean(Pages.class).unread.join();
        Latches.await(server.getBean(Pages.class).ended);
        assertThat(late).hasSize(4).containsOnly("north false");
    }

    @Test
    void aKeyThatWorkersWouldLackKeepsTheSlicesOnTheCallersThread() {
        Neighbour.STATE.set("south");
        JdbcTemplate jdbc = server.getBean(JdbcTemplate.class);
        Plan plan = server.getBean(FanOut.class).limited(4);
        assertThat(plan.map(FOUR, id -> jdbc.queryForObject("select database()", String.class)))
                .containsOnly("SOUTH");
        assertThat(warnings.messages())
                .singleElement()
                .asString()
                .contains(Routing.class.getName(), "fanout.context.carry");
        assertThatThrownBy(plan.mapAsync(FOUR, CompletableFuture::completedFuture)::join)
                .cause()
                .isInstanceOf(FanOutException.class)
                .hasMessageContaining(Routing.class.getName());
    }

    @Test
    void soDoesHibernatesTenant() {
        Neighbour.SCHEMA.set("south");
        EntityManagerFactory factory = server.getBean(EntityManagerFactory.class);
        assertThat(server.getBean(FanOut.class)
                        .limited(4)
                        .toMap(FOUR, id -> {
                            try (Session session =
                                    factory.unwrap(SessionFactory.class).openSession()) {
                                return session.getTenantIdentifier();
                            }
                        })
                        .values())
                .containsOnly("south");
        assertThat(warnings.messages()).singleElement().asString().contains("Hibernate");
    }

    @Test
    void aKeyThatIsNoTenantCanBeIgnored() {
        Neighbour.STATE.set("south");
        Apps.runner()
                .withBean(Routing.class)
                .withPropertyValues("fanout.context.ignore=" + Routing.class.getName())
                .run(context -> assertThat(
                                OwnThreadLocalTests.onWorkers(context.getBean(FanOut.class), Neighbour.STATE::get))
                        .containsOnlyNulls());
    }

    @Test
    void aReadOnlyTransactionsChoiceOfAReplicaCostsNoConcurrency() {
        TransactionTemplate readOnly =
                new TransactionTemplate(new DataSourceTransactionManager(server.getBean(DataSource.class)));
        readOnly.setReadOnly(true);
        readOnly.executeWithoutResult(status -> {
            assertThat(server.getBean(FanOut.class)
                            .limited(4)
                            .transaction(TransactionPolicy.DETACH)
                            .map(FOUR, id -> Thread.currentThread()))
                    .doesNotContain(Thread.currentThread());
            assertThat(TransactionSynchronizationManager.isCurrentTransactionReadOnly())
                    .isTrue();
        });
    }

    private static List<String> rowsOf(String database) {
        return new JdbcTemplate(database(database)).queryForList("select tenant from orders", String.class);
    }

    private static DataSource database(String name) {
        return new DriverManagerDataSource(
                "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1;INIT=create table if not exists orders (tenant varchar)");
    }

    private static CompletableFuture<String> get(String path, String tenant) {
        URI address = URI.create("http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port") + path);
        return CLIENT.sendAsync(
                        HttpRequest.newBuilder(address).header("Tenant", tenant).build(),
                        HttpResponse.BodyHandlers.ofString())
                .thenApply(HttpResponse::body);
    }

    @EnableAutoConfiguration
    @ComponentScan("com.acme.app")
    @Import({Pages.class, Orders.class})
    static class Tenants {

        @Bean
        DataSource dataSource() {
            Routing routing = new Routing();
            routing.initialize();
            return new LazyConnectionDataSourceProxy(routing);
        }

        @Bean
        SecurityFilterChain open(HttpSecurity http) throws Exception {
            return http.build();
        }

        @Bean
        @Order(Ordered.HIGHEST_PRECEDENCE)
        Filter tenantFilter(Pages pages) {
            return (request, response, chain) -> {
                Current.TENANT.set(((HttpServletRequest) request).getHeader("Tenant"));
                try {
                    chain.doFilter(request, response);
                } finally {
                    Current.clear();
                    if (pages.unread.isDone()) {
                        pages.ended.countDown();
                    }
                }
            };
        }
    }

    /** It also heeds a library's thread-local, which Fanout does not know of. */
    static class Routing extends AbstractRoutingDataSource {

        Routing() {
            Map<Object, Object> databases = new HashMap<>();
            for (String name : List.of("north", "south", "shared")) {
                databases.put(name, database(name));
                rowsOf(name);
            }
            setTargetDataSources(databases);
            setDefaultTargetDataSource(databases.get("shared"));
        }

        @Override
        protected Object determineCurrentLookupKey() {
            if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
                return "replica";
            }
            return Neighbour.STATE.get() != null ? Neighbour.STATE.get() : Current.TENANT.get();
        }
    }

    public static class Resolver implements CurrentTenantIdentifierResolver<String> {

        @Override
        public String resolveCurrentTenantIdentifier() {
            return Objects.requireNonNullElse(Neighbour.SCHEMA.get(), "nobody");
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }
    }

    static class Orders {

        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Limited(8)
        Set<Object> write(List<Integer> ids, String tenant, CountDownLatch together) {
            Latches.meet(together);
            jdbc.update("insert into orders values (?)", tenant);
            if (Current.PLAIN.get() == null) {
                Current.PLAIN.set(tenant);
            }
            return Set.of(Current.PLAIN.get());
        }

        @Limited(4)
        Stream<String> look(List<Integer> ids) {
            return Stream.of(Current.TENANT.get() + " " + (RequestContextHolder.getRequestAttributes() != null));
        }
    }

    @Entity(name = "Note")
    static class Note {
        @Id
        int id;

        @TenantId
        String tenant;
    }

    @RestController
    static class Pages {

        final CompletableFuture<Stream<String>> unread = new CompletableFuture<>();
        final CountDownLatch ended = new CountDownLatch(1);

        private final Orders orders;

        Pages(Orders orders) {
            this.orders = orders;
        }

        @GetMapping("/write")
        String write(@RequestHeader("Tenant") String tenant) {
            return orders.write(FOUR, tenant, new CountDownLatch(4)).toString();
        }

        @GetMapping("/stream")
        String stream() {
            unread.complete(orders.look(FOUR));
            return orders.look(FOUR).distinct().toList().toString();
        }
    }
}
