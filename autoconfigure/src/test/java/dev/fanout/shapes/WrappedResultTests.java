package dev.fanout.shapes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fanout.FailurePolicy;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Apps;
import feign.Feign;
import feign.Param;
import feign.RequestLine;
import feign.Util;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.DeleteExchange;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.Mono;

@Timeout(120)
class WrappedResultTests {

    @RegisterExtension
    static final App app = new App(PriceController.class, Lookups.class, Longest.class);

    private static final List<String> requests = new CopyOnWriteArrayList<>();
    private static HttpServer server;
    private static String url;

    @BeforeAll
    static void startServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/prices", WrappedResultTests::answer);
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Gives each id a price of 100 times itself, and has none for the id 0. */
    private static void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String query = exchange.getRequestURI().getQuery();
            requests.add(exchange.getRequestMethod() + " " + query);
            exchange.getResponseHeaders().add("X-Query", query);
            if (query.startsWith("id=0") || exchange.getRequestMethod().equals("DELETE")) {
                exchange.sendResponseHeaders(204, -1);
                return;
            }
            byte[] body = ("[" + query.replaceAll("id=(\\d)", "$100").replace('&', ',') + "]").getBytes(UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.getResponseHeaders().add("ETag", "\"1\"");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @AfterAll
    static void stopServer() {
        server.stop(0);
    }

    @Test
    void anHttpInterfaceGivesOneResponse() {
        RestClient http = RestClient.builder()
                .requestFactory(new SimpleClientHttpRequestFactory())
                .baseUrl(url)
                .build();
        Prices client = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(http))
                .build()
                .createClient(Prices.class);
        Apps.runner().withBean(Prices.class, () -> client).run(context -> {
            Prices prices = context.getBean(Prices.class);

            assertCombined(prices.response(List.of(0, 0, 1, 2, 3)));
            assertThat(prices.optional(List.of(1, 0, 2))).contains(List.of(100, 200));
            assertThat(prices.optional(List.of(0, 0))).isEmpty();
            assertThat(prices.delete(List.of(1, 2)).getStatusCode().value()).isEqualTo(204);
            assertThat(requests).contains("DELETE id=1", "DELETE id=2");
        });
    }

    @Test
    void aFeignClientGivesOneResponse() {
        FeignPrices client = Feign.builder()
                .decoder((response, type) -> {
                    ResponseEntity.BodyBuilder entity = ResponseEntity.status(response.status());
                    response.headers().forEach((name, values) -> entity.header(name, values.toArray(String[]::new)));
                    if (response.status() == 204) {
                        return entity.build();
                    }
                    String json = Util.toString(response.body().asReader(UTF_8));
                    return entity.body(Pattern.compile("\\d+")
                            .matcher(json)
                            .results()
                            .map(each -> Integer.valueOf(each.group()))
                            .toList());
                })
                .target(FeignPrices.class, url);
        Apps.runner()
                .withBean(FeignPrices.class, () -> client)
                .run(context ->
                        assertCombined(context.getBean(FeignPrices.class).response(List.of(0, 0, 1, 2, 3))));
    }

    private static void assertCombined(ResponseEntity<List<Integer>> response) {
        assertThat(response.getStatusCode().value()).isEqualTo(200);
        assertThat(response.getBody()).containsExactly(100, 200, 300);
        assertThat(response.getHeaders().getFirst("X-Query")).isEqualTo("id=1&id=2");
        assertThat(response.getHeaders().getContentType()).isEqualTo(MediaType.APPLICATION_JSON);
        assertThat(response.getHeaders().getContentLength()).isEqualTo(-1);
        assertThat(response.getHeaders().getETag()).isNull();
    }

    @Test
    void aControllerSendsAllBodiesOrTheFirstResponseThatIsNot2xx() throws Exception {
        PriceController controller = app.bean(PriceController.class);
        MockMvc mvc = MockMvcBuilders.standaloneSetup(controller).build();

        MockHttpServletResponse all =
                mvc.perform(get("/prices?id=1,2")).andReturn().getResponse();
        MockHttpServletResponse missing =
                mvc.perform(get("/prices?id=3,-4,5")).andReturn().getResponse();

        assertThat(all.getContentAsString()).isEqualTo("[100,200]");
        assertThat(missing.getStatus()).isEqualTo(404);
        assertThat(missing.getContentAsString()).isEqualTo("[-4]");
        assertThat(controller.asked()).containsExactly(1, 2, 3, -4);
    }

    @Test
    void theContentIsCombinedAsItWouldBeOnItsOwn() {
        Lookups lookups = app.bean(Lookups.class);

        assertThat(lookups.counts(List.of("a", "b", "a"))).contains(Map.of("a", 2, "b", 1));
        assertThat(lookups.total(List.of(1, 2, 3)).block().getBody()).isEqualTo(6);
        assertThat(lookups.longest(List.of("a", "ccc", "bb"))).contains(List.of("ccc"));
        assertThat(lookups.skipped(List.of(1, 2)).getBody()).isEmpty();
    }

    interface Prices {
        @GetExchange("/prices")
        @Limited(value = 3, batchSize = 2)
        ResponseEntity<List<Integer>> response(@RequestParam("id") List<Integer> ids);

        @GetExchange("/prices")
        @Limited(3)
        Optional<List<Integer>> optional(@RequestParam("id") List<Integer> ids);

        @DeleteExchange("/prices")
        @Limited(3)
        ResponseEntity<Void> delete(@RequestParam("id") List<Integer> ids);
    }

    interface FeignPrices {
        @RequestLine("GET /prices?id={ids}")
        @Limited(value = 3, batchSize = 2)
        ResponseEntity<List<Integer>> response(@Param("ids") List<Integer> ids);
    }

    @RestController
    static class PriceController {

        private final List<Integer> asked = new ArrayList<>();

        @Series
        @GetMapping("/prices")
        public ResponseEntity<List<Integer>> prices(@RequestParam("id") List<Integer> ids) {
            asked.addAll(ids);
            int id = ids.get(0);
            return id < 0 ? ResponseEntity.status(404).body(List.of(id)) : ResponseEntity.ok(List.of(id * 100));
        }

        List<Integer> asked() {
            return asked;
        }
    }

    /** A bean that merges the wrapper itself comes first. */
    static class Longest implements Merger<Optional<List<String>>> {
        @Override
        public Optional<List<String>> merge(Optional<List<String>> earlier, Optional<List<String>> later) {
            return later.toString().length() > earlier.toString().length() ? later : earlier;
        }
    }

    static class Lookups {

        @Limited(2)
        Optional<Map<String, Integer>> counts(List<String> words) {
            return Optional.of(Map.of(words.get(0), words.size()));
        }

        @Limited(value = 2, merger = Merger.Sum.class)
        Mono<ResponseEntity<Integer>> total(List<Integer> numbers) {
            return Mono.just(ResponseEntity.ok(numbers.get(0)));
        }

        @Limited(2)
        Optional<List<String>> longest(List<String> words) {
            return Optional.of(words);
        }

        @Limited(value = 2, onFailure = FailurePolicy.SKIP)
        ResponseEntity<List<Integer>> skipped(List<Integer> numbers) {
            throw new IllegalStateException();
        }
    }
}
