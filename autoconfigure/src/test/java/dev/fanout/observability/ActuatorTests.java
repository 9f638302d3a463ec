package dev.fanout.observability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.testing.Apps;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;

/** A real application, with Boot's own metrics and Actuator, asked over HTTP. */
@Timeout(180)
class ActuatorTests {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static Server server;

    @BeforeAll
    static void start() {
        server = new Server("management.endpoint.fanout.access=unrestricted");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void nothingIsLeft() {
        Apps.assertIdle(server.context);
    }

    @Test
    void prometheusScrapesTheTimerTheCounterAndTheGauges() {
        Prices prices = server.context.getBean(Prices.class);
        prices.parse(List.of("1", "2", "3"));
        assertThatThrownBy(() -> prices.parse(List.of("secret"))).hasMessageContaining("secret");
        Apps.assertIdle(server.context);

        String scrape = server.get("prometheus").body();
        String type = "class=\"" + Prices.class.getName() + "\"";
        assertThat(scrape.lines())
                .contains(
                        "fanout_call_seconds_count{" + type
                                + ",error=\"none\",method=\"parse\",mode=\"Parallel\",outcome=\"success\",serial=\"none\"} 1",
                        "fanout_call_seconds_count{" + type
                                + ",error=\"NumberFormatException\",method=\"parse\",mode=\"Parallel\",outcome=\"failure\",serial=\"none\"} 1",
                        "fanout_slices_total{" + type + ",method=\"parse\",state=\"succeeded\"} 3.0",
                        "fanout_slices_total{" + type + ",method=\"parse\",state=\"failed\"} 1.0",
                        "fanout_slices_total{" + type + ",method=\"parse\",state=\"abandoned\"} 0.0",
                        "fanout_retries_total{" + type + ",method=\"parse\"} 0.0",
                        "fanout_hedges_total{" + type + ",method=\"parse\"} 0.0",
                        "fanout_executor_active 0.0",
                        "fanout_executor_waiting 0.0",
                        "fanout_limit_active{name=\"pricing\"} 0.0",
                        "fanout_limit_waiting{name=\"pricing\"} 0.0");
        assertThat(scrape)
                .contains("fanout_limit_concurrency{name=\"pricing\"}")
                .doesNotContain("secret");
    }

    @Test
    void theEndpointListsMethodsWithTheirSettings() {
        assertThat(server.overview().<Map<String, Object>>read("$.methods[1]"))
                .isEqualTo(Map.of(
                        "className", Prices.class.getName(),
                        "method", "Prices.quotes(List<String>, CompletableFuture<List<String>>)",
                        "mode", "Limited",
                        "limit", 4,
                        "batchSize", 2,
                        "onFailure", "COLLECT",
                        "timeout", "PT5M",
                        "transaction", "JOIN",
                        "sharedLimit", "pricing"));
        assertThat(server.overview().<Map<String, Object>>read("$.methods[2]"))
                .isEqualTo(Map.of(
                        "className", Prices.class.getName(),
                        "method", "Prices.total(List<String>)",
                        "mode", "Parallel",
                        "batchSize", 1,
                        "onFailure", "STOP",
                        "sliceTimeout", "PT2S",
                        "merger", Merger.Sum.class.getName(),
                        "transaction", "JOIN",
                        "key", "#item.length()",
                        "perKey", 3));
    }

    @Test
    void theEndpointShowsARunningCallAndWhatItWaitsFor() {
        CompletableFuture<List<String>> answer = new CompletableFuture<>();
        CompletableFuture<?> call = server.context
                .getBean(Prices.class)
                .quotes(List.of("quick", "quick", "secret", "secret", "secret"), answer);
        Apps.eventually(() -> {
            DocumentContext overview = server.overview();
            assertThat(overview.<List<Map<String, Object>>>read("$.calls.oldest"))
                    .singleElement()
                    .satisfies(running -> assertThat(running)
                            .containsKeys("id", "elapsed", "method")
                            .containsAllEntriesOf(Map.of(
                                    "done", 2,
                                    "failed", 0,
                                    "total", 5,
                                    "running", 1,
                                    "waitingFor", "SHARED_LIMIT",
                                    "sharedLimit", "pricing")));
            assertThat(overview.<Map<String, Object>>read("$.limits.pricing"))
                    .containsAllEntriesOf(Map.of("concurrency", 1, "inFlight", 1, "waiting", 1));
            assertThat(overview.jsonString()).doesNotContain("secret");
        });
        answer.complete(List.of());
        call.join();
        assertThat(server.overview().<Integer>read("$.calls.count")).isZero();
    }

    @Test
    void theEndpointTellsALimitsPermitsFromItsWaitingCalls() {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        Plan plan = server.context.getBean(FanOut.class).limited(1).sharedLimit("pricing");
        List<CompletableFuture<List<Integer>>> calls = Stream.generate(() -> plan.mapAsync(List.of(1), item -> answer))
                .limit(3)
                .toList();

        Apps.eventually(() -> assertThat(server.overview().<Map<String, Object>>read("$.limits.pricing"))
                .isEqualTo(Map.of("concurrency", 1, "inFlight", 1, "waiting", 2)));

        answer.complete(0);
        calls.forEach(CompletableFuture::join);
    }

    @Test
    void theAnswerStaysSmallWithAHundredThousandCallsRunning() {
        FanOut fanOut = server.context.getBean(FanOut.class);
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        List<CompletableFuture<?>> calls = new ArrayList<>();
        for (int call = 0; call < 100_000; call++) {
            calls.add(fanOut.limited(1).mapAsync(List.of(call), item -> answer));
        }
        DocumentContext overview = server.overview();
        answer.complete(0);
        calls.forEach(CompletableFuture::join);

        assertThat(overview.<Integer>read("$.calls.count")).isEqualTo(100_000);
        assertThat(overview.<List<Integer>>read("$.calls.waitingFor.*").stream()
                        .mapToInt(count -> count)
                        .sum())
                .isEqualTo(100_000);
        assertThat(overview.<List<Integer>>read("$.calls.oldest[*].id"))
                .hasSize(100)
                .isSorted();
        assertThat(overview.jsonString()).hasSizeLessThan(30_000);
    }

    @Test
    void withWriteAccessTheConcurrencyCanBeChanged() {
        HttpResponse<String> response = server.post("fanout/mail", "{\"concurrency\": 7}");
        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(JsonPath.<Integer>read(response.body(), "$.concurrency")).isEqualTo(7);
        assertThat(server.limit("mail").concurrency()).isEqualTo(7);
    }

    @Test
    void withWriteAccessALimitCanBePaused() {
        assertThat(server.post("fanout/search", "{\"pause\": \"1h\"}").statusCode())
                .isEqualTo(200);
        CompletableFuture<?> call = server.context
                .getBean(FanOut.class)
                .parallel()
                .sharedLimit("search")
                .mapAsync(List.of(1), CompletableFuture::completedFuture);
        Apps.eventually(() -> assertThat(server.limit("search").waiting()).isOne());
        assertThat(call.cancel(false)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    nope    | {"concurrency": 2}                | no shared limit named 'nope'
                    pricing | {}                                | Give concurrency, pause or both
                    pricing | {"concurency": 2}                 | Give concurrency, pause or both
                    pricing | {"concurrency": 0}                | concurrency must be a whole number from 1
                    pricing | {"concurrency": 2.5}              | but was '2.5'
                    pricing | {"concurrency": 99999999999}      | concurrency must be a whole number from 1
                    pricing | {"concurrency": "x", "pause": "1h"} | but was 'x'
                    pricing | {"concurrency": 9, "pause": "soon"} | but was 'soon'
                    pricing | {"pause": 30}                     | with its unit
                    pricing | {"pause": "-5s"}                  | pause must be from 1ms to 1h
                    pricing | {"pause": "61m"}                  | pause must be from 1ms to 1h
                    """)
    void badInputGetsA400ThatSaysWhyAndChangesNothing(String limit, String body, String message) {
        HttpResponse<String> response = server.post("fanout/" + limit, body);
        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(JsonPath.<String>read(response.body(), "$.message")).contains(message);
        assertThat(server.limit("pricing").concurrency()).isOne();
        assertThat(server.context
                        .getBean(FanOut.class)
                        .series()
                        .sharedLimit("pricing")
                        .map(List.of(1), item -> item))
                .containsExactly(1);
    }

    @ParameterizedTest
    @CsvSource({
        "management.endpoints.access.default=unrestricted, management.endpoints.access.max-permitted=unrestricted",
        "management.endpoint.fanout.access=unrestricted,   management.endpoints.access.max-permitted=read-only"
    })
    void nothingCanBeChangedWithoutAGrantThatStands(String access, String cap) {
        try (Server readOnly = new Server(access, cap)) {
            assertThat(readOnly.overview().<Integer>read("$.limits.pricing.concurrency"))
                    .isOne();
            assertThat(readOnly.post("fanout/pricing", "{\"concurrency\": 7}").statusCode())
                    .isEqualTo(404);
            assertThat(readOnly.limit("pricing").concurrency()).isOne();
        }
    }

    @Test
    void exposureAloneGrantsNoWriteAndNoExposureNoEndpoint() {
        Observed.runner()
                .withPropertyValues("management.endpoints.web.exposure.include=*")
                .run(context -> assertThat(context).hasBean("fanOutEndpoint").doesNotHaveBean("fanOutLimitChanges"));
        Observed.runner()
                .withPropertyValues("management.endpoint.fanout.access=UNRESTRICTED")
                .run(context ->
                        assertThat(context).doesNotHaveBean("fanOutEndpoint").doesNotHaveBean("fanOutLimitChanges"));
    }

    private static final class Server implements AutoCloseable {

        private final ConfigurableApplicationContext context;

        Server(String... properties) {
            context = new SpringApplicationBuilder(App.class, Prices.class)
                    .properties(
                            "server.address=127.0.0.1",
                            "server.port=0",
                            "spring.autoconfigure.exclude=" + unwantedAutoConfigurations(),
                            "server.shutdown=immediate",
                            "spring.main.banner-mode=off",
                            "spring.main.log-startup-info=false",
                            "logging.level.org.apache=warn",
                            "logging.level.org.springframework=error",
                            "management.endpoints.web.exposure.include=fanout,prometheus",
                            "fanout.limits.pricing.concurrency=1",
                            "fanout.limits.mail.concurrency=1",
                            "fanout.limits.search.rate=100/s")
                    .properties(properties)
                    .run();
        }

        SharedLimit limit(String name) {
            return context.getBean(SharedLimits.class).get(name);
        }

        DocumentContext overview() {
            HttpResponse<String> response = get("fanout");
            assertThat(response.statusCode()).isEqualTo(200);
            return JsonPath.parse(response.body());
        }

        HttpResponse<String> get(String path) {
            return send(request(path));
        }

        HttpResponse<String> post(String path, String json) {
            return send(request(path)
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString(json)));
        }

        private HttpRequest.Builder request(String path) {
            String port = context.getEnvironment().getRequiredProperty("local.server.port");
            return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path));
        }

        private static HttpResponse<String> send(HttpRequest.Builder request) {
            try {
                return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException(interrupted);
            }
        }

        @Override
        public void close() {
            context.close();
        }
    }

    @EnableAutoConfiguration
    static class App {}

    /** By a pattern, as the classes have other names on each Boot line. */
    private static String unwantedAutoConfigurations() {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.matches(".*\\.(security|jdbc|jpa|hibernate|data|sql|tracing)\\..*"))
                .collect(Collectors.joining(","));
    }

    static class Prices {

        @Parallel
        public List<Integer> parse(List<String> items) {
            return items.stream().map(Integer::parseInt).toList();
        }

        @Limited(value = 4, batchSize = 2, onFailure = FailurePolicy.COLLECT, timeout = "5m", sharedLimit = "pricing")
        public CompletableFuture<List<String>> quotes(List<String> skus, CompletableFuture<List<String>> answer) {
            return skus.contains("quick") ? CompletableFuture.completedFuture(skus) : answer;
        }

        @Parallel(sliceTimeout = "2s", merger = Merger.Sum.class, key = "#item.length()", perKey = 3)
        public int total(List<String> skus) {
            return skus.size();
        }
    }
}
