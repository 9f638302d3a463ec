package dev.fanout.aop;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.Limited;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

@Timeout(120)
class HttpExchangeTests {

    interface Prices {
        @GetExchange("/prices")
        @Limited(value = 3, batchSize = 2)
        List<Integer> prices(@RequestParam("id") List<Integer> ids);
    }

    @Test
    void aClientSendsItsBatchesSideBySide() throws IOException {
        List<String> queries = new CopyOnWriteArrayList<>();
        CountDownLatch threeAtOnce = new CountDownLatch(3);
        ExecutorService threads = Executors.newCachedThreadPool();
        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.setExecutor(threads);
        server.createContext("/prices", exchange -> {
            String query = exchange.getRequestURI().getQuery();
            queries.add(query);
            Latches.meet(threeAtOnce);
            byte[] body = ("[" + query.replaceAll("id=(\\d)", "$100").replace('&', ',') + "]")
                    .getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        try {
            RestClient http = RestClient.builder()
                    .requestFactory(new SimpleClientHttpRequestFactory())
                    .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
                    .build();
            Prices client = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(http))
                    .build()
                    .createClient(Prices.class);
            Apps.runner().withBean(Prices.class, () -> client).run(context -> {
                assertThat(context.getBean(Prices.class).prices(List.of(1, 2, 3, 1, 5)))
                        .containsExactly(100, 200, 300, 100, 500);
                assertThat(queries).containsExactlyInAnyOrder("id=1&id=2", "id=3&id=1", "id=5");
            });
        } finally {
            server.stop(0);
            threads.shutdown();
        }
    }
}
