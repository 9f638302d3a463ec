package dev.fanout.demo.race;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The JDK's HTTP server on 127.0.0.1, with a thread per request. */
public final class LocalServer implements AutoCloseable {

    private static final String HOST = "127.0.0.1";
    private static final int BACKLOG = 128;

    static {
        // The JDK's server writes headers and body apart, which Nagle's algorithm would turn into 40 ms a request.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** Starts serving on {@code port}, or on a free port if that is 0. */
    @SuppressWarnings("AddressSelection") // A literal has one address, and the loopback address may be ::1.
    public LocalServer(int port, HttpHandler handler) throws IOException {
        server = HttpServer.create(new InetSocketAddress(HOST, port), BACKLOG);
        server.createContext("/", exchange -> {
            try (exchange) {
                handler.handle(exchange);
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    public static void respond(HttpExchange exchange, int status, String text) throws IOException {
        respond(exchange, status, "text/plain", text);
    }

    public static void respond(HttpExchange exchange, int status, String mediaType, String text) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", mediaType + "; charset=utf-8");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
            return;
        }
        byte[] body = text.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    public URI address() {
        return URI.create("http://" + HOST + ":" + server.getAddress().getPort() + "/");
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
