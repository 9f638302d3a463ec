package dev.fanout.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.http.HttpHeaders;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.stereotype.Service;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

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
    @SuppressWarnings("AddressSelection") // A literal address.
    void aRefusedRequestPausesEveryRequestAndIsTriedAgain() throws IOException {
        List<Long> arrivals = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            arrivals.add(System.nanoTime());
            byte[] body = exchange.getRequestURI().getQuery().getBytes(UTF_8);
            exchange.getResponseHeaders().add("Retry-After", "1");
            exchange.sendResponseHeaders(arrivals.size() == 1 ? 429 : 200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        try {
            runner.withPropertyValues("fanout.limits.geocoder.concurrency=1", "fanout.limits.geocoder.rate=50/s")
                    .withBean(
                            RestClient.class,
                            () -> RestClient.create(
                                    "http://127.0.0.1:" + server.getAddress().getPort()))
                    .withBean(RateLimitedGeocoder.class)
                    .run(context -> assertThat(
                                    context.getBean(RateLimitedGeocoder.class).locate(List.of("a", "b", "c")))
                            .containsExactly("q=a", "q=b", "q=c"));
        } finally {
            server.stop(0);
        }
        assertThat(arrivals).hasSize(4);
        assertThat(Duration.ofNanos(arrivals.get(1) - arrivals.get(0))).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    }

    @Test
    void retryAfterMayBeADateMissingOrMalformed() {
        HttpHeaders headers = new HttpHeaders();
        assertThat(RateLimitedGeocoder.retryAfter(headers)).hasSeconds(1);
        headers.set(HttpHeaders.RETRY_AFTER, "1.5");
        assertThat(RateLimitedGeocoder.retryAfter(headers)).hasSeconds(1);
        headers.set(HttpHeaders.RETRY_AFTER, "Fri, 31 Dec 2100 23:59:59 GMT");
        assertThat(RateLimitedGeocoder.retryAfter(headers)).isGreaterThan(Duration.ofDays(365));
    }

    @Test
    void postingsOfOneAccountStayInOrderAndDoNotHoldUpOthers() {
        List<Posting> booked = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> otherBooked = new CompletableFuture<>();
        Consumer<Posting> book = posting -> {
            if (posting.account().equals("slow")) {
                otherBooked.join();
            }
            booked.add(posting);
            otherBooked.complete(null);
        };
        List<Posting> batch = List.of(new Posting("slow", 1), new Posting("slow", 2), new Posting("other", 3));
        runner.withBean(Bookkeeper.class, () -> new Bookkeeper(book))
                .run(context -> context.getBean(Bookkeeper.class).onBatch(batch));
        assertThat(booked).extracting(Posting::amount).containsExactly(3, 1, 2);
    }

    @Test
    void noPostingOvertakesAFailedOneOfItsAccount() {
        List<Posting> tried = new CopyOnWriteArrayList<>();
        Consumer<Posting> book = posting -> {
            tried.add(posting);
            throw new IllegalStateException();
        };
        runner.withBean(Bookkeeper.class, () -> new Bookkeeper(book))
                .run(context -> assertThatThrownBy(() -> context.getBean(Bookkeeper.class)
                                .onBatch(List.of(new Posting("a", 1), new Posting("a", 2))))
                        .isInstanceOf(IllegalStateException.class));
        assertThat(tried).containsExactly(new Posting("a", 1));
    }

    record Posting(String account, int amount) {}

    static class Bookkeeper {
        private final Consumer<Posting> book;

        Bookkeeper(Consumer<Posting> book) {
            this.book = book;
        }

        @Limited(value = 16, key = "#item.account()")
        public void onBatch(List<Posting> postings) {
            postings.forEach(book);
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

@Service
class RateLimitedGeocoder {
    private final RestClient client;
    private final SharedLimit limit;
    private final Plan withinLimit;

    RateLimitedGeocoder(RestClient client, SharedLimits limits, FanOut fanOut) {
        this.client = client;
        this.limit = limits.get("geocoder");
        this.withinLimit = fanOut.series().sharedLimit("geocoder");
    }

    @Limited(value = 8, timeout = "2m")
    public List<String> locate(List<String> addresses) {
        return addresses.stream().map(this::withRetries).toList();
    }

    private String withRetries(String address) {
        for (int attempt = 1; ; attempt++) {
            try {
                return withinLimit.map(List.of(address), this::request).get(0);
            } catch (HttpClientErrorException.TooManyRequests refused) {
                if (attempt == 3) {
                    throw refused;
                }
            }
        }
    }

    private String request(String address) {
        try {
            return client.get().uri("/search?q={q}", address).retrieve().body(String.class);
        } catch (HttpClientErrorException.TooManyRequests refused) {
            limit.pause(retryAfter(refused.getResponseHeaders()));
            throw refused;
        }
    }

    static Duration retryAfter(HttpHeaders headers) {
        String value = Objects.toString(headers.getFirst(HttpHeaders.RETRY_AFTER), "");
        if (value.matches("\\d{1,9}")) {
            return Duration.ofSeconds(Long.parseLong(value));
        }
        try {
            return Duration.between(Instant.now(), ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME));
        } catch (DateTimeParseException missingOrMalformed) {
            return Duration.ofSeconds(1);
        }
    }
}
