package dev.fanout.demo.web;

import static dev.fanout.demo.race.LocalServer.respond;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import dev.fanout.demo.race.LocalServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Serves the page, and answers its {@code POST /run} with one line of JSON per frame. */
public final class PageServer implements AutoCloseable {

    private static final Pattern LOCAL_HOST = Pattern.compile("(127\\.0\\.0\\.1|localhost)(:[0-9]+)?");
    private static final int MAX_FORM_BYTES = 4096;

    /** Long enough for a run whose page was reloaded to notice, and make way. */
    private static final int HANDOVER_MILLIS = 3000;

    private final JsonMapper json = new JsonMapper();
    private final Semaphore oneRun = new Semaphore(1);
    private final Race race;
    private final LocalServer server;

    public PageServer(Race race, int port) throws IOException {
        this.race = race;
        this.server = new LocalServer(port, this::handle);
    }

    public URI address() {
        return server.address();
    }

    private void handle(HttpExchange exchange) throws IOException {
        Headers headers = exchange.getResponseHeaders();
        headers.set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
        headers.set("X-Content-Type-Options", "nosniff");
        headers.set("Cache-Control", "no-store");
        if (isForeign(exchange.getRequestHeaders())) {
            respond(exchange, 403, "The demo answers only its own page, at " + address());
            return;
        }
        switch (exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath()) {
            case "GET /", "HEAD /" -> respond(exchange, 200, "text/html", page(exchange.getRequestHeaders()));
            case "GET /page.css" -> respond(exchange, 200, "text/css", read("page.css"));
            case "GET /page.js" -> respond(exchange, 200, "text/javascript", read("page.js"));
            case "POST /run" -> run(exchange);
            default -> respond(exchange, 404, "Not found. The page is at " + address());
        }
    }

    /**
     * A browser names the page behind every POST in {@code Origin}. A site that points its own name at 127.0.0.1 would
     * pass that test, but is given away by {@code Host}.
     */
    private static boolean isForeign(Headers request) {
        String host = request.getFirst("Host");
        String origin = request.getFirst("Origin");
        return host == null
                || !LOCAL_HOST.matcher(host).matches()
                || (origin != null && !origin.equals("http://" + host));
    }

    /** The page starts a run by itself only if the user opened it, not if another site did. */
    private static String page(Headers request) throws IOException {
        boolean openedByUser = "none".equals(request.getFirst("Sec-Fetch-Site"));
        return read("index.html").replace("{{autorun}}", Boolean.toString(openedByUser));
    }

    private static String read(String name) throws IOException {
        return new ClassPathResource("/page/" + name, PageServer.class).getContentAsString(UTF_8);
    }

    private void run(HttpExchange exchange) throws IOException {
        byte[] form = exchange.getRequestBody().readNBytes(MAX_FORM_BYTES + 1);
        if (form.length > MAX_FORM_BYTES) {
            respond(exchange, 413, "The settings are longer than " + MAX_FORM_BYTES + " bytes.");
            return;
        }
        Settings settings;
        try {
            settings = Settings.parse(json.readTree(form));
        } catch (JacksonException e) {
            respond(exchange, 400, "The settings are not JSON.");
            return;
        } catch (Settings.InvalidException e) {
            respond(exchange, 400, String.valueOf(e.getMessage()));
            return;
        }
        try {
            runAlone(settings, exchange);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void runAlone(Settings settings, HttpExchange exchange) throws IOException, InterruptedException {
        if (!oneRun.tryAcquire(HANDOVER_MILLIS, TimeUnit.MILLISECONDS)) {
            respond(exchange, 409, "Another run is in progress, perhaps in another tab. Try again when it has ended.");
            return;
        }
        try {
            exchange.getResponseHeaders().set("Content-Type", "application/x-ndjson");
            exchange.sendResponseHeaders(200, 0);
            OutputStream body = exchange.getResponseBody();
            race.run(settings, frame -> {
                body.write(json.writeValueAsBytes(frame));
                body.write('\n');
                body.flush();
            });
        } finally {
            oneRun.release();
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
