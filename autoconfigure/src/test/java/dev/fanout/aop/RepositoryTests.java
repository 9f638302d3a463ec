package dev.fanout.aop;

import static dev.fanout.TransactionPolicy.DETACH;
import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.NamedQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.EnvironmentAware;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.core.env.Environment;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.TypeFilter;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.domain.Limit;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.NativeQuery;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.config.BootstrapMode;
import org.springframework.data.repository.query.Param;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaDialect;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Every repository here is lazy, and nothing injects it. */
@Timeout(120)
class RepositoryTests {

    private static final List<String> statements = new CopyOnWriteArrayList<>();
    private static final LocalContainerEntityManagerFactoryBean hibernate =
            new LocalContainerEntityManagerFactoryBean();

    @BeforeAll
    static void startHibernate() {
        StatementInspector recording = sql -> {
            statements.add(sql);
            return sql;
        };
        hibernate.setDataSource(new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build());
        hibernate.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        hibernate.setManagedTypes(PersistenceManagedTypes.of(Book.class.getName()));
        hibernate.setJpaPropertyMap(
                Map.of("hibernate.hbm2ddl.auto", "create", "hibernate.session_factory.statement_inspector", recording));
        hibernate.afterPropertiesSet();
    }

    @AfterAll
    static void stopHibernate() {
        hibernate.destroy();
    }

    @BeforeEach
    void deleteBooks() {
        new JdbcTemplate(hibernate.getDataSource()).update("delete from Book");
    }

    private static ApplicationContextRunner with(Class<?> repository) {
        EntityManagerFactory entityManagers = hibernate.getObject();
        return Apps.runner()
                .withPropertyValues("repository=" + repository.getName())
                .withBean(
                        "entityManagerFactory",
                        EntityManagerFactory.class,
                        () -> entityManagers,
                        definition -> definition.setDestroyMethodName(""))
                .withBean(
                        "transactionManager",
                        JpaTransactionManager.class,
                        () -> new JpaTransactionManager(entityManagers))
                .withBean(HibernateJpaDialect.class)
                .withUserConfiguration(Repositories.class);
    }

    @Test
    void aQueryIsBatchedAndItsRepeatsAreDropped() {
        with(Books.class).run(context -> {
            Books books = context.getBean(Books.class);
            books.saveAll(books("a", "b", "c"));
            List<Long> ids = List.of(1L, 2L, 1L, 3L, 2L);
            CrudRepository<Book, Long> throughTheBridge = books;
            List<Supplier<Iterable<Book>>> queries = List.of(
                    () -> books.findByIdIn(ids),
                    () -> books.findAllById(ids),
                    () -> throughTheBridge.findAllById(ids),
                    () -> books.declared(ids),
                    () -> books.byExpression(ids),
                    () -> books.nativelyDeclared(ids),
                    () -> books.findByTitleNotInAndIdIn(List.of("z"), ids));
            for (Supplier<Iterable<Book>> query : queries) {
                statements.clear();
                assertThat(query.get()).extracting(book -> book.title).containsExactly("a", "b", "c");
                assertThat(statements).hasSize(2);
            }
            assertThat(books.countByIdIn(ids)).isEqualTo(3);
            assertThat(books.titles(ids)).containsExactly("a", "b", "a", "c", "b");
        });
    }

    @Test
    void aDefaultMethodVouchesForAQueryAsTheRefusalShows() {
        assertRefusal(with(Named.class))
                .contains("default List<Row> inSlices(Set<Long> ids) { return deleteByTitleIn(ids); }");
        with(Books.class).run(context -> {
            Books books = context.getBean(Books.class);
            books.saveAll(books("a", "b", "c"));
            statements.clear();
            assertThat(books.inSlices(Set.of(1L, 2L, 3L))).containsExactlyInAnyOrder("a", "b", "c");
            assertThat(statements).hasSize(2);
        });
    }

    @Test
    void aSeriesHasOneTransactionThoughTheAdviceIsInTheInnerProxy() {
        with(Books.class).run(context -> {
            Books books = context.getBean(Books.class);
            assertThatThrownBy(() -> books.saveAll(books("a", "b", null, "d")))
                    .isInstanceOf(DataIntegrityViolationException.class);
            assertThat(books.count()).isZero();
            assertThatThrownBy(() -> books.saveAllAndFlush(books("a", "b", null, "d")))
                    .isInstanceOf(DataIntegrityViolationException.class);
            assertThat(books.count()).isEqualTo(2);
            assertThatThrownBy(() -> books.retitle(List.of(1L, 2L), "same"))
                    .isInstanceOf(DataIntegrityViolationException.class);
            assertThat(books.titles(List.of(1L, 2L))).containsExactly("a", "b");
        });
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "NotIn         | its name is not a plain In query, so its answers for the slices may not add up",
                "InPlainParent | its name is not",
                "Or            | its name is not",
                "OrderBy       | its name is not",
                "Top           | its name is not",
                "IgnoreCase    | its name is not",
                "ByTags        | its name is not",
                "DistinctArray | its name is not",
                "Sorted        | it takes a Sort,",
                "Paged         | it takes a Pageable,",
                "WithLimit     | it takes a Limit,",
                "InStep        | it has several @Items parameters,",
                "Named         | it is a named query",
                "NamedByHand   | it has @Query(name),",
                "Declared      | its text is not a plain IN query",
                "Expression    | its text is not a plain IN query",
                "Distinct      | its text is not a plain IN query",
                "Native        | its text is not a plain IN query",
                "InheritsWrite | it has a read-write transaction",
                "RequiresNew   | its propagation is REQUIRES_NEW"
            })
    void misuseIsRefused(String repository, String cause) throws Exception {
        assertRefusal(with(Class.forName(getClass().getName() + "$" + repository)))
                .contains(" to " + repository + ".", "on bean 'repositoryTests." + repository + "'", cause, "Action: ");
    }

    @Test
    void aPointcutReachesAnInheritedMethod() {
        with(Unannotated.class)
                .withPropertyValues(
                        "fanout.methods.books.pointcut=execution(* findAllById(..)) && target(dev.fanout.aop.RepositoryTests.Unannotated)",
                        "fanout.methods.books.batch-size=2")
                .run(context -> {
                    Unannotated books = context.getBean(Unannotated.class);
                    books.saveAll(books("a", "b", "c"));
                    statements.clear();
                    assertThat(books.findAllById(List.of(1L, 2L, 3L, 1L))).hasSize(3);
                    assertThat(statements).hasSize(2);
                });
    }

    private static List<Book> books(String... titles) {
        List<Book> books = new ArrayList<>();
        for (String title : titles) {
            Book book = new Book();
            book.id = books.size() + 1L;
            book.title = title;
            books.add(book);
        }
        return books;
    }

    @EnableTransactionManagement
    @EnableJpaRepositories(
            considerNestedRepositories = true,
            bootstrapMode = BootstrapMode.LAZY,
            includeFilters = @Filter(type = FilterType.CUSTOM, classes = TheOneUnderTest.class))
    static class Repositories {}

    static class TheOneUnderTest implements TypeFilter, EnvironmentAware {
        private String name;

        @Override
        public void setEnvironment(Environment environment) {
            name = environment.getProperty("repository");
        }

        @Override
        public boolean match(MetadataReader type, MetadataReaderFactory types) {
            return type.getClassMetadata().getClassName().equals(name);
        }
    }

    @Entity(name = "Book")
    @NamedQuery(name = "Book.deleteByTitleIn", query = "delete from Book b where b.title not in ?1")
    public static class Book {
        @Id
        Long id;

        @Column(nullable = false, unique = true)
        String title;

        @ElementCollection
        Set<String> tags;
    }

    public interface Books extends JpaRepository<Book, Long> {
        @Limited(value = 2, batchSize = 2)
        List<Book> findByIdIn(List<Long> ids);

        @Limited(value = 2, batchSize = 2)
        List<Book> findByTitleNotInAndIdIn(List<String> titles, @Items List<Long> ids);

        @Override
        @Limited(value = 2, batchSize = 2)
        List<Book> findAllById(Iterable<Long> ids);

        @Series(batchSize = 2)
        @Query("select b from Book b where b.id in :wanted and (b.title <> 'order by' or b.id > 0)")
        List<Book> declared(@Param("wanted") List<Long> ids);

        @Series(batchSize = 2)
        @Query("select distinct b from #{#entityName} b left join fetch b.tags where b.id in :#{#ids}")
        List<Book> byExpression(List<Long> ids);

        @Series(batchSize = 2)
        @NativeQuery("select * from Book where id in (?1)")
        List<Book> nativelyDeclared(List<Long> ids);

        @Query("select b.title from Book b join Book same on same.id = b.id where same.id in :ids")
        List<String> withAJoin(Set<Long> ids);

        @Series(batchSize = 2)
        default List<String> inSlices(Set<Long> ids) {
            return withAJoin(ids);
        }

        @Parallel(merger = Merger.Sum.class)
        long countByIdIn(List<Long> ids);

        @Parallel
        default List<String> titles(List<Long> ids) {
            return ids.stream().map(id -> findById(id).orElseThrow().title).toList();
        }

        @Override
        @Series
        <S extends Book> List<S> saveAll(Iterable<S> books);

        @Override
        @Series(transaction = DETACH)
        <S extends Book> List<S> saveAllAndFlush(Iterable<S> books);

        @Series
        @Transactional
        @Modifying
        @Query("update Book b set b.title = :title where b.id in :ids")
        void retitle(List<Long> ids, String title);
    }

    public interface Unannotated extends JpaRepository<Book, Long> {}

    interface NotIn extends Repository<Book, Long> {
        @Series
        void deleteAllByIdNotIn(List<Long> ids);
    }

    interface PlainParent {
        @Series
        void deleteAllByIdNotIn(List<Long> ids);
    }

    interface InPlainParent extends Repository<Book, Long>, PlainParent {}

    /** Its name would pass, but the entity has a query of that name. */
    interface Named extends Repository<Book, Long> {
        @Series
        @Modifying
        void deleteByTitleIn(List<String> titles);
    }

    interface NamedByHand extends Repository<Book, Long> {
        @Series
        @Modifying
        @Query(name = "Book.deleteByTitleIn")
        void keep(List<String> titles);
    }

    interface Expression extends Repository<Book, Long> {
        @Series
        @Modifying
        @Query("delete from Book b where b.id not in :#{#ids}")
        void keep(List<Long> ids);
    }

    interface Distinct extends Repository<Book, Long> {
        @Series
        @Query("select distinct(b.title) from Book b where b.id in :ids")
        List<String> titles(List<Long> ids);
    }

    interface Native extends Repository<Book, Long> {
        @Series
        @NativeQuery("select * from Book where id in (?1) limit 3")
        List<Book> findByIdIn(List<Long> ids);
    }

    interface Title {
        String getTitle();
    }

    interface DistinctArray extends Repository<Book, Long> {
        @Series
        Title[] findDistinctByIdIn(List<Long> ids);
    }

    interface Or extends Repository<Book, Long> {
        @Series
        List<Book> findByIdInOrTitle(List<Long> ids, String title);
    }

    interface OrderBy extends Repository<Book, Long> {
        @Series
        List<Book> findByIdInOrderByTitle(List<Long> ids);
    }

    interface Top extends Repository<Book, Long> {
        @Series
        List<Book> findTop3ByIdIn(List<Long> ids);
    }

    interface Sorted extends Repository<Book, Long> {
        @Series
        List<Book> findByIdIn(List<Long> ids, Sort sort);
    }

    interface Paged extends Repository<Book, Long> {
        @Series
        List<Book> findByIdIn(List<Long> ids, Pageable page);
    }

    interface WithLimit extends Repository<Book, Long> {
        @Series
        List<Book> findByIdIn(List<Long> ids, Limit limit);
    }

    interface IgnoreCase extends Repository<Book, Long> {
        @Series
        List<Book> findByTitleInIgnoreCase(List<String> titles);
    }

    interface ByTags extends Repository<Book, Long> {
        @Series
        List<Book> findByTagsIn(List<String> tags);
    }

    interface InStep extends Repository<Book, Long> {
        @Series
        List<Book> findByIdInAndTitleIn(@Items List<Long> ids, @Items List<String> titles);
    }

    interface Declared extends Repository<Book, Long> {
        @Series
        @Query("select b from Book b where b.id in ?1 order by b.title")
        List<Book> sorted(List<Long> ids);
    }

    interface InheritsWrite extends CrudRepository<Book, Long> {
        @Override
        @Limited(4)
        <S extends Book> Iterable<S> saveAll(Iterable<S> books);
    }

    interface RequiresNew extends Repository<Book, Long> {
        @Series
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void deleteByIdIn(List<Long> ids);
    }
}
