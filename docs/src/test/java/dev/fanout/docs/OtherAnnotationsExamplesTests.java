package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Series;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

@Timeout(120)
class OtherAnnotationsExamplesTests {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));

    @Test
    void theWholeListIsCachedAndOneSliceIsRetried() {
        List<String> asked = new CopyOnWriteArrayList<>();
        RateSource failsOnce = currency -> {
            asked.add(currency);
            if (currency.equals("USD") && Collections.frequency(asked, "USD") == 1) {
                throw new IllegalStateException("busy");
            }
            return "rate of " + currency;
        };
        application
                .withBean(CacheManager.class, ConcurrentMapCacheManager::new)
                .withBean(RateSource.class, () -> failsOnce)
                .withBean(Rates.class)
                .run(context -> {
                    for (int i = 0; i < 2; i++) {
                        assertThat(context.getBean(Rates.class).rates(List.of("EUR", "USD")))
                                .containsExactly("rate of EUR", "rate of USD");
                    }
                    assertThat(asked).containsExactlyInAnyOrder("EUR", "USD", "USD");
                });
    }

    interface RateSource {
        String rate(String currency);
    }

    @EnableCaching
    @EnableResilientMethods
    static class Rates {
        private final RateSource source;

        Rates(RateSource source) {
            this.source = source;
        }

        @Cacheable("rates") // the whole list
        @Retryable(delay = 50) // only the currency that failed
        @Limited(4)
        public List<String> rates(List<String> currencies) {
            return currencies.stream().map(source::rate).toList();
        }
    }

    @Test
    void anHttpClientSendsFiftyIdsARequest() throws IOException {
        AtomicInteger requests = new AtomicInteger();
        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/stock/refresh", exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        try {
            RestClient http =
                    RestClient.create("http://127.0.0.1:" + server.getAddress().getPort());
            StockClient client = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(http))
                    .build()
                    .createClient(StockClient.class);
            application
                    .withBean(StockClient.class, () -> client)
                    .run(context -> context.getBean(StockClient.class).refresh(ids(120)));
            assertThat(requests).hasValue(3);
        } finally {
            server.stop(0);
        }
    }

    interface StockClient {
        @PostExchange("/stock/refresh")
        @Limited(value = 4, batchSize = 50)
        void refresh(@RequestParam("id") List<Long> ids);
    }

    @Test
    void aRepositoryQueryFindsEachRowOnce() {
        application.withUserConfiguration(Jpa.class).run(context -> {
            ParcelRepository parcels = context.getBean(ParcelRepository.class);
            Parcel parcel = new Parcel();
            parcel.id = 7L;
            parcel.owner = "ann";
            parcels.save(parcel);
            List<Long> ids = new ArrayList<>(ids(2500));
            ids.add(7L);
            assertThat(parcels.findByIdIn(ids)).hasSize(1);
            assertThat(parcels.countByIdIn(ids)).isOne();
            assertThat(parcels.ownersInSlices(Set.copyOf(ids))).containsExactly("ANN");
        });
    }

    @Entity(name = "Parcel")
    static class Parcel {
        @Id
        Long id;

        String owner;
    }

    interface ParcelRepository extends JpaRepository<Parcel, Long> {
        @Series(batchSize = 1000)
        List<Parcel> findByIdIn(Collection<Long> ids);

        @Limited(value = 4, batchSize = 1000, merger = Merger.Sum.class)
        long countByIdIn(Collection<Long> ids);

        @Query("select upper(p.owner) from Parcel p where p.id in :ids")
        List<String> owners(Set<Long> ids);

        @Series(batchSize = 1000)
        default List<String> ownersInSlices(Set<Long> ids) {
            return owners(ids);
        }
    }

    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = ParcelRepository.class))
    static class Jpa {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory() {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build());
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Parcel.class.getName()));
            factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    private static List<Long> ids(int count) {
        return LongStream.range(0, count).boxed().toList();
    }
}
