package dev.fanout.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.testing.Latches;
import jakarta.persistence.EntityManager;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Real requests to Tomcat, with open-in-view and one connection to PostgreSQL. */
@Timeout(180)
class FenceOnPostgresTests {

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static PostgresServer postgres;
    private static ConfigurableApplicationContext store;

    @BeforeAll
    static void start() throws IOException {
        postgres = new PostgresServer();
        store = Store.start(
                WebApplicationType.SERVLET,
                List.of(Pages.class, Web.class),
                "server.address=127.0.0.1",
                "server.port=0",
                "spring.jpa.open-in-view=true",
                "spring.datasource.url=" + postgres.url());
    }

    @AfterAll
    static void stop() throws IOException {
        if (store != null) {
            store.close();
        }
        if (postgres != null) {
            postgres.close();
        }
    }

    /** The one connection keeps each request's load and save together, so a missing increment is a lost change. */
    @ParameterizedTest
    @ValueSource(strings = {"/in-transaction", "/in-view"})
    void eightSlicesOverlapInEachOfTwelveRequestsAndEveryChangeIsSaved(String path) {
        JdbcTemplate jdbc = store.getBean(JdbcTemplate.class);
        jdbc.update("update purchase set price = 0");

        List<CompletableFuture<String>> responses =
                Stream.generate(() -> get(path)).limit(12).toList();

        assertThat(responses).extracting(CompletableFuture::join).containsOnly("saved");
        assertThat(jdbc.queryForList("select price from purchase", int.class))
                .hasSize(Store.ROWS)
                .containsOnly(12);
    }

    @Test
    void slicesKeepTheFilterThatAnInterceptorEnabled() {
        assertThat(get("/filtered").join()).isEqualTo("[[ann, ann], [ann, ann]]");
    }

    private static CompletableFuture<String> get(String path) {
        URI uri = URI.create("http://127.0.0.1:" + store.getEnvironment().getProperty("local.server.port") + path);
        return CLIENT.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(HttpResponse::body);
    }

    @RestController
    static class Pages {

        @Autowired
        Store.Purchases purchases;

        @Autowired
        Store.Pricing pricing;

        @Autowired
        FanOut fanOut;

        @GetMapping("/in-transaction")
        @Transactional
        public String inTransaction() {
            raisePrices();
            return "saved";
        }

        @GetMapping("/in-view")
        public String inView() {
            purchases.saveAll(raisePrices());
            return "saved";
        }

        @GetMapping("/filtered")
        public String filtered() {
            return fanOut.parallel()
                    .map(
                            List.of(1, 2),
                            item -> purchases.findAll().stream()
                                    .map(Purchase::tenant)
                                    .toList())
                    .toString();
        }

        private List<Purchase> raisePrices() {
            List<Purchase> all = purchases.findAll();
            CountDownLatch together = new CountDownLatch(Store.ROWS);
            pricing.fenced(all, purchase -> {
                Latches.meet(together);
                purchase.setPrice(purchase.price() + 1);
            });
            return all;
        }
    }

    static class Web implements WebMvcConfigurer, HandlerInterceptor {

        @Autowired
        EntityManager entities;

        @Bean
        SecurityFilterChain open(HttpSecurity http) throws Exception {
            return http.build();
        }

        @Override
        public void addInterceptors(InterceptorRegistry registry) {
            registry.addInterceptor(this).addPathPatterns("/filtered").order(1);
        }

        @Override
        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
            entities.unwrap(Session.class).enableFilter("tenant").setParameter("name", "ann");
            return true;
        }
    }
}
