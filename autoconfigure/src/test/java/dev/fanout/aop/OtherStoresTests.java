package dev.fanout.aop;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.keyvalue.core.KeyValueTemplate;
import org.springframework.data.keyvalue.repository.support.KeyValueRepositoryFactory;
import org.springframework.data.map.MapKeyValueAdapter;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.repository.Aggregation;
import org.springframework.data.mongodb.repository.Query;
import org.springframework.data.mongodb.repository.Update;
import org.springframework.data.mongodb.repository.support.MongoRepositoryFactory;
import org.springframework.data.repository.ListCrudRepository;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.support.PropertiesBasedNamedQueries;
import org.springframework.data.repository.core.support.RepositoryFactorySupport;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** Repositories on JDBC, MongoDB and a key-value store. {@link RepositoryTests} has JPA. */
@Timeout(180)
class OtherStoresTests {

    private static final List<Long> WITH_REPEATS = List.of(1L, 2L, 1L, 3L, 2L);
    private static final List<Town> TOWNS = List.of(new Town(1L, "Oslo"), new Town(2L, "Bergen"), new Town(3L, "Oslo"));

    @Test
    void aKeyValueStoreKeepsRepeatedIdsButNotThoseOfAQuery() {
        KeyValueRepositoryFactory store = new KeyValueRepositoryFactory(new KeyValueTemplate(new MapKeyValueAdapter()));
        Towns plain = store.getRepository(Towns.class);
        plain.saveAll(TOWNS);
        with(store, Towns.class).run(context -> {
            Towns towns = context.getBean(Towns.class);
            assertThat(towns.findAllById(WITH_REPEATS)).hasSize(5).isEqualTo(plain.findAllById(WITH_REPEATS));
            assertThat(towns.findByIdIn(WITH_REPEATS)).containsExactlyInAnyOrderElementsOf(TOWNS);
        });
    }

    @Test
    void jdbcQueriesAddUpOrAreRefused() {
        EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
        try {
            new JdbcTemplate(database)
                    .execute(
                            "create table town (id bigint primary key, name varchar) as values (1, 'Oslo'), (2, 'Bergen'), (3, 'Oslo')");
            ApplicationContextRunner jdbc = Apps.runner()
                    .withBean(NamedParameterJdbcTemplate.class, () -> new NamedParameterJdbcTemplate(database))
                    .withBean(
                            "transactionManager",
                            DataSourceTransactionManager.class,
                            () -> new DataSourceTransactionManager(database))
                    .withUserConfiguration(Jdbc.class);
            jdbc.withPropertyValues("repository=" + JdbcTowns.class.getName()).run(context -> {
                JdbcTowns towns = context.getBean(JdbcTowns.class);
                assertEachRowIsFoundOnce(towns);
                assertThat(towns.names(WITH_REPEATS)).containsExactlyInAnyOrder("Oslo", "Bergen", "Oslo");
            });
            assertRefusal(jdbc.withPropertyValues("repository=" + JdbcDistinct.class.getName()))
                    .contains("its text is not a plain IN query");
        } finally {
            database.shutdown();
        }
    }

    @Test
    void mongoQueriesAddUpOrAreRefused(@TempDir Path data) throws IOException {
        try (MongoServer server = new MongoServer(data)) {
            MongoRepositoryFactory store = new MongoRepositoryFactory(new MongoTemplate(server.client, "test"));
            with(store, MongoTowns.class).run(context -> {
                MongoTowns towns = context.getBean(MongoTowns.class);
                towns.saveAll(TOWNS);
                assertEachRowIsFoundOnce(towns);
                assertThat(towns.named("Oslo", WITH_REPEATS))
                        .extracting(Town::id)
                        .containsExactly(1L, 3L);
                assertThat(towns.remove(WITH_REPEATS)).isEqualTo(3);
            });
            Map.of(
                            MongoNotIn.class, "its text is not a plain IN query",
                            MongoByArray.class, "its text is not a plain IN query",
                            MongoSorted.class, "it has @Query(sort)",
                            MongoPipeline.class, "it has @Aggregation(",
                            MongoUpdate.class, "it has @Update(")
                    .forEach((repository, cause) ->
                            assertRefusal(with(store, repository)).contains(cause));

            Properties named = new Properties();
            named.put("Town.named", "{ _id: { $nin: ?1 } }");
            store.setNamedQueries(new PropertiesBasedNamedQueries(named));
            assertRefusal(with(store, MongoTowns.class)).contains("MongoTowns.named(", "it is a named query");
        }
    }

    private static void assertEachRowIsFoundOnce(Towns towns) {
        assertThat(towns.findAllById(WITH_REPEATS)).containsExactlyInAnyOrderElementsOf(TOWNS);
        assertThat(towns.findByIdIn(WITH_REPEATS)).containsExactlyInAnyOrderElementsOf(TOWNS);
    }

    private static <T> ApplicationContextRunner with(RepositoryFactorySupport store, Class<T> repository) {
        return Apps.runner().withBean(repository, () -> store.getRepository(repository));
    }

    @Configuration(proxyBeanMethods = false)
    @EnableJdbcRepositories(
            considerNestedRepositories = true,
            includeFilters = @Filter(type = FilterType.CUSTOM, classes = RepositoryTests.TheOneUnderTest.class))
    static class Jdbc extends AbstractJdbcConfiguration {}

    public record Town(@Id Long id, String name) {}

    public record Post(@Id Long id, List<String> tags) {}

    public interface Towns extends ListCrudRepository<Town, Long> {
        @Override
        @Limited(value = 2, batchSize = 2)
        List<Town> findAllById(Iterable<Long> ids);

        @Limited(value = 2, batchSize = 2)
        List<Town> findByIdIn(List<Long> ids);
    }

    public interface JdbcTowns extends Towns {
        @Series(batchSize = 2)
        @org.springframework.data.jdbc.repository.query.Query("select name from town where id in (:ids)")
        List<String> names(List<Long> ids);
    }

    interface JdbcDistinct extends Repository<Town, Long> {
        @Series
        @org.springframework.data.jdbc.repository.query.Query("select distinct(name) from town where id in (:ids)")
        List<String> names(List<Long> ids);
    }

    public interface MongoTowns extends Towns {
        @Series(batchSize = 2)
        @Query("{ 'name': ?0, '_id': { '$in': ?1 }, $or: [ { name: { $ne: 'x' } }, { name: null } ] }")
        List<Town> named(String name, List<Long> ids);

        @Series(batchSize = 2, merger = Merger.Sum.class)
        @Query(value = "{ id: { $in: ?0 } }", delete = true)
        long remove(List<Long> ids);
    }

    interface MongoNotIn extends Repository<Town, Long> {
        @Series
        @Query(value = "{ _id: { $nin: ?0 } }", delete = true)
        void keep(List<Long> ids);
    }

    interface MongoByArray extends Repository<Post, Long> {
        @Series
        @Query("{ tags: { $in: ?0 } }")
        List<Post> tagged(List<String> tags);
    }

    interface MongoSorted extends Repository<Town, Long> {
        @Series
        @Query(sort = "{ name: 1 }")
        List<Town> findByIdIn(List<Long> ids);
    }

    interface MongoPipeline extends Repository<Town, Long> {
        @Series
        @Aggregation({"{ $match: { _id: { $in: ?0 } } }", "{ $limit: 2 }"})
        List<Town> findByIdIn(List<Long> ids);
    }

    interface MongoUpdate extends Repository<Town, Long> {
        @Series
        @Update("{ $set: { name: 'Oslo' } }")
        void findAndRenameByNameIn(List<String> names);
    }
}
