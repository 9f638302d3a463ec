package dev.fanout.context;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fanout.support.StandaloneFanOut;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs under OpenTelemetry's agent. It serves requests whose slices each ask it which trace they arrived in. */
public final class TracedProgram {

    private TracedProgram() {}

    public static void main(String[] arguments) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        ExecutorService threads = Executors.newCachedThreadPool();
        String address = "http://localhost:" + server.getAddress().getPort();
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            server.createContext("/trace", exchange -> reply(exchange, traceOf(exchange)));
            server.createContext("/order", exchange -> {
                List<String> traces = fanOut.limited(3).map(List.of(1, 2, 3, 4, 5, 6), id -> get(address + "/trace"));
                reply(exchange, Collections.frequency(traces, traceOf(exchange)) + " of 6 in its trace");
            });
            server.setExecutor(threads);
            server.start();
            for (int request = 1; request <= 2; request++) {
                System.out.println("Request " + request + ": " + get(address + "/order"));
            }
        } finally {
            server.stop(0);
            threads.shutdown();
        }
    }

    private static String traceOf(HttpExchange exchange) {
        return exchange.getRequestHeaders().getFirst("traceparent").split("-", -1)[1];
    }

    private static String get(String address) throws IOException {
        try (InputStream body = URI.create(address).toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static void reply(HttpExchange exchange, String body) throws IOException {
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(body.getBytes(StandardCharsets.UTF_8));
        exchange.close();
    }
}
