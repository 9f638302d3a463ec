package dev.fanout.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.openai.errors.RateLimitException;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.fanout.OverloadException;
import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.openai.OpenAiEmbeddingModel;
import org.springframework.ai.openai.OpenAiEmbeddingOptions;
import org.springframework.ai.tokenizer.JTokkitTokenCountEstimator;
import org.springframework.ai.tokenizer.TokenCountEstimator;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The recipes for HTTP services, with real clients on a loopback server. */
@Timeout(120)
class ApiRecipesExamplesTests {

    private static final JsonMapper JSON = new JsonMapper();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));
    private final List<Long> arrivals = new CopyOnWriteArrayList<>();
    private HttpServer server;

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aRefusedRequestWaitsAsLongAsTheServiceAsksAndIsTriedAgain() throws IOException {
        String url = refuseOnceThen(
                exchange -> respond(exchange, 200, exchange.getRequestURI().getQuery()));

        runner.withPropertyValues("fanout.limits.geocoder.concurrency=50", "fanout.limits.geocoder.adaptive=true")
                .withBean(Geocoder.class, () -> new Geocoder(RestClient.create(url)))
                .run(context -> assertThat(context.getBean(Geocoder.class).locate(List.of("a", "b", "c")))
                        .containsExactly("q=a", "q=b", "q=c"));

        assertThat(arrivals).hasSize(4);
        assertThat(Duration.ofNanos(arrivals.get(3) - arrivals.get(0))).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    }

    static class Geocoder {
        private final RestClient client;

        Geocoder(RestClient client) {
            this.client = client;
        }

        @Parallel(sharedLimit = "geocoder", overloadRetries = 5, timeout = "2m")
        public List<String> locate(List<String> addresses) {
            return addresses.stream().map(this::search).toList();
        }

        private String search(String address) {
            return client.get().uri("/search?q={q}", address).retrieve().body(String.class);
        }
    }

    @Test
    void embeddingsAreBatchedByTokensAndSurviveARefusal() throws IOException {
        List<Integer> batches = new CopyOnWriteArrayList<>();
        String url = refuseOnceThen(exchange -> {
            JsonNode input = JSON.readTree(exchange.getRequestBody()).get("input");
            batches.add(input.size());
            List<?> data = IntStream.range(0, input.size())
                    .mapToObj(i -> Map.of(
                            "index",
                            i,
                            "embedding",
                            List.of(input.get(i).asString().length())))
                    .toList();
            Map<String, ?> usage = Map.of("prompt_tokens", 1, "total_tokens", 1);
            respond(exchange, 200, JSON.writeValueAsString(Map.of("model", "m", "data", data, "usage", usage)));
        });
        EmbeddingModel model = OpenAiEmbeddingModel.builder()
                .options(OpenAiEmbeddingOptions.builder()
                        .baseUrl(url)
                        .apiKey("none")
                        .maxRetries(0)
                        .build())
                .build();
        // A word is a token, so 37 of these fit in a request.
        List<Text> texts = IntStream.range(0, 40)
                .mapToObj(n -> Text.of(" word".repeat(8_000 + n)))
                .toList();

        runner.withPropertyValues("fanout.limits.embeddings.weight-rate=1000000/s")
                .withBean(Embedder.class, () -> new Embedder(model))
                .run(context -> assertThat(context.getBean(Embedder.class).embed(texts))
                        .map(vector -> (int) vector[0])
                        .isEqualTo(texts.stream()
                                .map(text -> text.content().length())
                                .toList()));

        assertThat(batches).containsExactlyInAnyOrder(37, 3);
        assertThat(arrivals).hasSize(3);
    }

    record Text(String content, int tokens) {
        private static final TokenCountEstimator TOKENS = new JTokkitTokenCountEstimator();

        static Text of(String content) {
            return new Text(content, TOKENS.estimate(content));
        }
    }

    static class Embedder {
        private final EmbeddingModel model;

        Embedder(EmbeddingModel model) {
            this.model = model;
        }

        @Parallel(
                sharedLimit = "embeddings",
                overloadRetries = 5,
                batchSize = 2048,
                weight = "#item.tokens()",
                batchWeight = 300_000)
        public List<float[]> embed(List<Text> texts) {
            try {
                return model.embed(texts.stream().map(Text::content).toList());
            } catch (RateLimitException refused) {
                throw new OverloadException(Duration.ofSeconds(1), refused);
            }
        }
    }

    /** Starts a server that answers its first request with 429, and returns its address. */
    @SuppressWarnings("AddressSelection") // A literal address.
    private String refuseOnceThen(HttpHandler handler) throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            arrivals.add(System.nanoTime());
            if (arrivals.size() == 1) {
                exchange.getRequestBody().readAllBytes();
                exchange.getResponseHeaders().add("Retry-After", "1");
                respond(exchange, 429, "{}");
            } else {
                handler.handle(exchange);
            }
        });
        server.start();
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private static void respond(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
