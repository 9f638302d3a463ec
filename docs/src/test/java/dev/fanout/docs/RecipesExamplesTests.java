package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Series;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

@Timeout(120)
class RecipesExamplesTests {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));

    @Test
    void aLongInListBecomesOneQueryPerThousand() {
        runner.withConfiguration(
                        AutoConfigurations.of(DataSourceAutoConfiguration.class, HibernateJpaAutoConfiguration.class))
                .withUserConfiguration(Repositories.class)
                .withBean(PersistenceManagedTypes.class, () -> PersistenceManagedTypes.of(Parcel.class.getName()))
                .run(context -> {
                    ParcelRepository parcels = context.getBean(ParcelRepository.class);
                    parcels.saveAll(Stream.of("p0", "p1500", "p2499", "other")
                            .map(Parcel::new)
                            .toList());
                    Statistics statistics = context.getBean(EntityManagerFactory.class)
                            .unwrap(SessionFactory.class)
                            .getStatistics();
                    statistics.setStatisticsEnabled(true);
                    List<String> twice = IntStream.range(0, 5_000)
                            .mapToObj(n -> "p" + n % 2_500)
                            .toList();

                    assertThat(parcels.findByBarcodeIn(twice))
                            .extracting(parcel -> parcel.barcode)
                            .containsExactly("p0", "p1500", "p2499");
                    assertThat(statistics.getPrepareStatementCount()).isEqualTo(3);
                });
    }

    @Entity(name = "Parcel")
    static class Parcel {
        @Id
        String barcode;

        Parcel() {}

        Parcel(String barcode) {
            this.barcode = barcode;
        }
    }

    interface ParcelRepository extends JpaRepository<Parcel, String> {

        @Series(batchSize = 1000)
        List<Parcel> findByBarcodeIn(Collection<String> barcodes);
    }

    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters = @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = ParcelRepository.class))
    static class Repositories {}

    @Test
    void jdbcAndMyBatisSplitTheirListsAndRunNoQueryForAnEmptyOne() throws Exception {
        EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
        JdbcClient jdbc = JdbcClient.create(database);
        jdbc.sql(
                        "create table parcel (id bigint, owner varchar); insert into parcel values (1, 'a'), (1500, 'b'), (2500, 'c')")
                .update();
        DataSource counted = spy(new DelegatingDataSource(database));
        SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
        sessions.setDataSource(counted);
        MapperFactoryBean<ParcelMapper> mapper = new MapperFactoryBean<>(ParcelMapper.class);
        mapper.setSqlSessionFactory(sessions.getObject());
        Set<Long> ids = LongStream.rangeClosed(1, 2_500).boxed().collect(Collectors.toSet());

        runner.withBean(Owners.class, () -> new Owners(JdbcClient.create(counted)))
                .withBean(MapperFactoryBean.class, () -> mapper)
                .run(context -> {
                    List<Function<Set<Long>, List<String>>> queries =
                            List.of(context.getBean(Owners.class)::owners, context.getBean(ParcelMapper.class)::owners);
                    for (Function<Set<Long>, List<String>> owners : queries) {
                        clearInvocations(counted);
                        assertThat(owners.apply(Set.of())).isEmpty();
                        assertThat(owners.apply(ids)).containsExactlyInAnyOrder("a", "b", "c");
                        verify(counted, times(3)).getConnection();
                    }
                });
        database.shutdown();
    }

    static class Owners {
        private final JdbcClient jdbc;

        Owners(JdbcClient jdbc) {
            this.jdbc = jdbc;
        }

        @Series(batchSize = 1000)
        public List<String> owners(Set<Long> ids) {
            if (ids.isEmpty()) {
                return List.of();
            }
            return jdbc.sql("select owner from parcel where id in (:ids)")
                    .param("ids", ids)
                    .query(String.class)
                    .list();
        }
    }

    public interface ParcelMapper {

        @Select("""
                <script>select owner from parcel where id in
                <foreach item="id" collection="ids" open="(" separator="," close=")">#{id}</foreach></script>""")
        List<String> selectOwners(@Param("ids") Set<Long> ids);

        @Series(batchSize = 1000)
        default List<String> owners(Set<Long> ids) {
            return ids.isEmpty() ? List.of() : selectOwners(ids);
        }
    }

    @Test
    void aFileIsIndexedInBatches(@TempDir Path directory) throws IOException {
        Path file = Files.write(
                directory.resolve("lines"),
                IntStream.range(0, 1_200).mapToObj(Integer::toString).toList());
        List<Integer> batches = new CopyOnWriteArrayList<>();
        runner.withBean(Indexer.class, () -> new Indexer(batch -> batches.add(batch.size())))
                .run(context -> {
                    Indexer indexer = context.getBean(Indexer.class);
                    try (Stream<String> lines = Files.lines(file)) {
                        indexer.index(lines);
                    }
                });
        assertThat(batches).containsExactlyInAnyOrder(500, 500, 200);
    }

    @Test
    void atMostFiveBatchesAreHeldAtOnce() {
        AtomicLong held = new AtomicLong();
        AtomicLong most = new AtomicLong();
        Stream<String> lines = Stream.generate(() -> "line " + most.accumulateAndGet(held.incrementAndGet(), Math::max))
                .limit(100_000);
        runner.withBean(Indexer.class, () -> new Indexer(batch -> held.addAndGet(-batch.size())))
                .run(context -> context.getBean(Indexer.class).index(lines));
        assertThat(held).hasValue(0);
        assertThat(most).hasValueBetween(500, 2_500);
    }

    static class Indexer {
        private final Consumer<List<String>> bulkInsert;

        Indexer(Consumer<List<String>> bulkInsert) {
            this.bulkInsert = bulkInsert;
        }

        @Limited(value = 4, batchSize = 500)
        public void index(Stream<String> lines) {
            bulkInsert.accept(lines.toList());
        }
    }

    @Test
    void theOldWaysAndTheNewGiveTheSameAnswer() {
        List<String> urls = List.of("a", "b", "c");
        runner.withBean(Pages.class).withUserConfiguration(Asynchronous.class).run(context -> {
            Pages pages = context.getBean(Pages.class);
            FanOut fanOut = context.getBean(FanOut.class);

            List<CompletableFuture<String>> futures =
                    urls.stream().map(pages::fetchAsync).toList();
            List<String> joined = futures.stream().map(CompletableFuture::join).toList();

            List<String> before = urls.parallelStream().map(pages::download).toList();
            List<String> after = fanOut.limited(8).map(urls, pages::download);

            CompletableFuture<List<String>> all = fanOut.limited(8).mapAsync(urls, pages::fetchAsync);

            assertThat(List.of(joined, pages.fetch(urls), before, after, all.join()))
                    .containsOnly(List.of("page a", "page b", "page c"));
        });
    }

    @EnableAsync
    static class Asynchronous {}

    static class Pages {

        public String download(String url) {
            return "page " + url;
        }

        @Async
        public CompletableFuture<String> fetchAsync(String url) {
            return CompletableFuture.completedFuture(download(url));
        }

        @Limited(8)
        public List<String> fetch(List<String> urls) {
            return urls.stream().map(this::download).toList();
        }
    }

    @Test
    void aSortInTheBodySeesOnlyItsSlice() {
        List<String> words = List.of("three", "a", "to");
        runner.withBean(Mistakes.class).run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);

            List<Integer> lengths = fanOut.limited(8).map(words, String::length);
            List<Integer> sorted = lengths.stream().sorted().toList();

            assertThat(sorted).containsExactly(1, 2, 5);
            assertThat(context.getBean(Mistakes.class).sortedLengths(words)).containsExactly(5, 1, 2);
        });
    }

    @Test
    void futuresThatWereAlreadyStartedAreNotLimited() {
        Phaser allFive = new Phaser(5);
        List<CompletableFuture<String>> futures = IntStream.range(0, 5)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> "phase " + allFive.arriveAndAwaitAdvance(), task -> new Thread(task).start()))
                .toList();
        // Each ends only when all five are running, although the limit is two.
        runner.withBean(Mistakes.class)
                .run(context -> assertThat(context.getBean(Mistakes.class).await(futures))
                        .hasSize(5));
    }

    static class Mistakes {

        @Limited(8) // wrong: sorts each slice, which has one word
        public List<Integer> sortedLengths(List<String> words) {
            return words.stream().map(String::length).sorted().toList();
        }

        @Limited(2) // wrong: limits the waiting, while all the work is already running
        public List<String> await(List<CompletableFuture<String>> futures) {
            return futures.stream().map(CompletableFuture::join).toList();
        }
    }
}
