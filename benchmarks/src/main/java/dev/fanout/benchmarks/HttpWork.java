package dev.fanout.benchmarks;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.springframework.util.Assert;

/** Items that each make a request to a server in this JVM, which echoes the path after a delay. */
record HttpWork(long delayMillis) implements Work {

    @Override
    public UnaryOperator<Object> task(Job job) {
        Service service = start(job);
        return item -> {
            try {
                return service.read(
                        item, service.client().send(service.request(item), HttpResponse.BodyHandlers.ofString()));
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    @Override
    public Function<Object, CompletableFuture<Object>> asyncTask(Job job) {
        Service service = start(job);
        return item -> service.client()
                .sendAsync(service.request(item), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> service.read(item, response));
    }

    @Override
    public double idealNanos(Load load) {
        return SleepingWork.uniform(delayMillis).idealNanos(load);
    }

    private Service start(Job job) {
        // Otherwise each response waits 40 ms for a delayed acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        try {
            HttpServer server = HttpServer.create(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                    job.load().limit());
            ExecutorService handlers = Executors.newCachedThreadPool();
            server.setExecutor(handlers);
            server.createContext("/", this::echo);
            server.start();
            job.onClose(handlers::shutdownNow);
            job.onClose(() -> server.stop(0));
            HttpClient client = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .build();
            return new Service(client, "http://127.0.0.1:" + server.getAddress().getPort(), TRIVIAL.task(job));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void echo(HttpExchange exchange) throws IOException {
        try (exchange) {
            SleepingWork.sleep(delayMillis);
            byte[] body = exchange.getRequestURI().getPath().getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private record Service(HttpClient client, String address, UnaryOperator<Object> result) {

        HttpRequest request(Object item) {
            return HttpRequest.newBuilder(URI.create(address + path(item))).build();
        }

        Object read(Object item, HttpResponse<String> response) {
            Assert.state(response.body().equals(path(item)), "The response belongs to another request");
            return result.apply(item);
        }

        private static String path(Object item) {
            return "/" + item.hashCode();
        }
    }
}
