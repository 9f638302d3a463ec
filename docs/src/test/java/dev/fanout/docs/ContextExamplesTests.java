package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.security.oauth2.client.AuthorizedClientServiceOAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.ClientCredentialsOAuth2AuthorizedClientProvider;
import org.springframework.security.oauth2.client.InMemoryOAuth2AuthorizedClientService;
import org.springframework.security.oauth2.client.OAuth2AuthorizeRequest;
import org.springframework.security.oauth2.client.OAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.InMemoryClientRegistrationRepository;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.core.OAuth2AccessToken;
import org.springframework.security.oauth2.core.endpoint.OAuth2AccessTokenResponse;

@Timeout(60)
class ContextExamplesTests {

    static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    static class TenantDataSource extends AbstractRoutingDataSource {

        @Override
        protected Object determineCurrentLookupKey() {
            return TENANT.get();
        }
    }

    private static final List<String> SKUS = List.of("a", "b", "c", "d", "e", "f", "g", "h");

    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));

    @AfterEach
    void forgetTheTenant() {
        TENANT.remove();
    }

    @Test
    void everySliceWritesToItsCallersDatabase() {
        app.withUserConfiguration(Tenants.class, Orders.class).run(context -> {
            TENANT.set("north");
            context.getBean(Orders.class).save(SKUS);
            assertThat(context.getBean(FanOut.class).limited(8).map(SKUS, sku -> Thread.currentThread()))
                    .doesNotContain(Thread.currentThread());
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            assertThat(jdbc.queryForList("select sku from orders", String.class))
                    .containsExactlyInAnyOrderElementsOf(SKUS);
            TENANT.remove();
            assertThat(jdbc.queryForList("select sku from orders", String.class))
                    .isEmpty();
        });
    }

    @Test
    void aTokenThatIsFetchedBeforeTheCallIsFetchedOnce() {
        AtomicInteger fetched = new AtomicInteger();
        app.withBean(OAuth2AuthorizedClientManager.class, () -> clients(fetched, new CountDownLatch(1)))
                .withUserConfiguration(Shop.class, Catalog.class)
                .run(context -> assertThat(context.getBean(Shop.class).prices(SKUS))
                        .hasSize(8)
                        .containsOnly("token-1"));
        assertThat(fetched).hasValue(1);
    }

    @Test
    void eightSlicesOtherwiseFetchEight() {
        AtomicInteger fetched = new AtomicInteger();
        app.withBean(OAuth2AuthorizedClientManager.class, () -> clients(fetched, new CountDownLatch(8)))
                .withUserConfiguration(Catalog.class)
                .run(context -> context.getBean(Catalog.class).prices(SKUS));
        assertThat(fetched).hasValue(8);
    }

    /** Spring Security's own manager, with a token endpoint that answers once {@code requests} have reached it. */
    private static OAuth2AuthorizedClientManager clients(AtomicInteger fetched, CountDownLatch requests) {
        var registrations = new InMemoryClientRegistrationRepository(ClientRegistration.withRegistrationId("prices")
                .clientId("shop")
                .authorizationGrantType(AuthorizationGrantType.CLIENT_CREDENTIALS)
                .tokenUri("https://tokens.invalid")
                .build());
        var provider = new ClientCredentialsOAuth2AuthorizedClientProvider();
        provider.setAccessTokenResponseClient(request -> {
            requests.countDown();
            assertThatCode(requests::await).doesNotThrowAnyException();
            return OAuth2AccessTokenResponse.withToken("token-" + fetched.incrementAndGet())
                    .tokenType(OAuth2AccessToken.TokenType.BEARER)
                    .expiresIn(3600)
                    .build();
        });
        var manager = new AuthorizedClientServiceOAuth2AuthorizedClientManager(
                registrations, new InMemoryOAuth2AuthorizedClientService(registrations));
        manager.setAuthorizedClientProvider(provider);
        return manager;
    }

    @AutoConfigurationPackage
    static class Tenants {

        @Bean
        TenantDataSource dataSource() {
            TenantDataSource routing = new TenantDataSource();
            routing.setTargetDataSources(Map.of("north", database("north")));
            routing.setDefaultTargetDataSource(database("shared"));
            return routing;
        }

        @Bean
        JdbcTemplate jdbc(DataSource dataSource) {
            return new JdbcTemplate(dataSource);
        }

        private static DataSource database(String name) {
            DataSource database = new DriverManagerDataSource("jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1");
            new JdbcTemplate(database).execute("create table orders (sku varchar)");
            return database;
        }
    }

    static class Orders {

        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Limited(8)
        public void save(List<String> skus) {
            skus.forEach(sku -> jdbc.update("insert into orders values (?)", sku));
        }
    }

    record Shop(OAuth2AuthorizedClientManager clients, Catalog catalog) {

        public List<String> prices(List<String> skus) {
            clients.authorize(OAuth2AuthorizeRequest.withClientRegistrationId("prices")
                    .principal("shop")
                    .build());
            return catalog.prices(skus);
        }
    }

    static class Catalog {

        private final OAuth2AuthorizedClientManager clients;

        Catalog(OAuth2AuthorizedClientManager clients) {
            this.clients = clients;
        }

        /** Returns the token that it would send. */
        @Limited(8)
        public List<String> prices(List<String> skus) {
            var request = OAuth2AuthorizeRequest.withClientRegistrationId("prices")
                    .principal("shop")
                    .build();
            return List.of(clients.authorize(request).getAccessToken().getTokenValue());
        }
    }
}
