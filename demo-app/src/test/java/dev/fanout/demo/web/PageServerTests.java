package dev.fanout.demo.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.demo.DemoApplication;
import dev.fanout.demo.race.Timeline;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.json.JsonMapper;

@Timeout(120)
class PageServerTests {

    private static final JsonMapper JSON = new JsonMapper();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static ConfigurableApplicationContext context;
    private static PageServer server;

    @BeforeAll
    static void start() throws IOException {
        context = DemoApplication.start();
        server = new PageServer(context.getBean(Race.class), 0);
    }

    @AfterAll
    static void stop() {
        server.close();
        context.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            items    | 0           | The number of items must be a whole number from 1 to 60, but was "0".
            items    | 61          | The number of items must be a whole number from 1 to 60, but was "61".
            items    | 99999999999 | The number of items must be a whole number from 1 to 60, but was "99999999999".
            limit    | ''          | The limit must be a whole number from 1 to 60, but was empty.
            limit    | 2.5         | The limit must be a whole number from 1 to 60, but was "2.5".
            spread   | -1          | The latency spread must be a whole number from 0 to 100, but was "-1".
            failures | 101         | The failure rate must be a whole number from 0 to 100, but was "101".
            policy   | RETRY       | The failure policy must be one of [STOP, CANCEL, COLLECT, SKIP], but was "RETRY".
            """)
    void aValueOutOfRangeIsExplained(String field, String value, String message) throws Exception {
        HttpResponse<String> response = post(form(Map.of(field, value)));

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).isEqualTo(message);
        assertThat(response.headers().firstValue("Content-Type")).hasValue("text/plain; charset=utf-8");
    }

    @Test
    void whatIsNoFormIsRefused() throws Exception {
        for (String body : List.of("", "null", "[]", "{", "items=3")) {
            assertThat(post(body).statusCode()).as(body).isEqualTo(400);
        }
        assertThat(post(" ".repeat(5000)).statusCode()).isEqualTo(413);
    }

    @Test
    void stopStartsNothingAfterAFailure() throws Exception {
        Race.Lane series =
                run(Map.of("items", 3, "failures", 100, "policy", "STOP")).get(0);

        assertThat(series.timeline().bars()).extracting(Timeline.Bar::state).containsExactly(Timeline.State.FAILED);
        assertThat(series.ending())
                .isEqualTo(new Race.Ending(List.of(), "IllegalStateException: item 1 got 500 Internal Server Error"));
    }

    @Test
    void cancelInterruptsTheRunningRequests() throws Exception {
        Race.Lane parallel =
                run(Map.of("items", 12, "failures", 100, "policy", "CANCEL")).get(1);

        assertThat(parallel.timeline().bars()).extracting(Timeline.Bar::state).contains(Timeline.State.CANCELLED);
        assertThat(parallel.ending().thrown()).containsPattern("item \\d+ got (429|500)");
    }

    @Test
    void collectShowsTheReportAndItsResults() throws Exception {
        assertThat(run(Map.of("items", 2, "failures", 50, "policy", "COLLECT")).subList(0, 4))
                .allSatisfy(lane -> {
                    assertThat(lane.ending().thrown()).isEqualTo("FanOutException: 1 succeeded, 1 failed");
                    assertThat(lane.ending().results()).hasSize(1);
                    assertThat(lane.timeline().rejections()).isZero();
                });
    }

    @Test
    void oneRunAtATimeUntilItsViewerLeaves() throws Exception {
        try (Socket viewer = connect()) {
            assertThat(status(viewer, "Host: 127.0.0.1", form(Map.of("items", 60))))
                    .isEqualTo(200);

            HttpResponse<String> second = post(form(Map.of()));
            assertThat(second.statusCode()).isEqualTo(409);
            assertThat(second.body()).startsWith("Another run is in progress");
        }
        // The first run had some 13 seconds to go, far longer than these two requests wait for it.
        int next = post(form(Map.of())).statusCode();
        assertThat(next == 409 ? post(form(Map.of())).statusCode() : next).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({
        "localhost:8080, http://localhost:8080, 200",
        "127.0.0.1:8080, http://other.example, 403",
        "127.0.0.1:8080, http://127.0.0.1:8081, 403",
        "127.0.0.1:8080, null, 403",
        "localhost.other.example:8080, http://localhost.other.example:8080, 403"
    })
    void onlyItsOwnPageStartsARun(String host, String origin, int expected) throws Exception {
        try (Socket socket = connect()) {
            assertThat(status(socket, "Host: " + host + "\r\nOrigin: " + origin, form(Map.of())))
                    .isEqualTo(expected);
        }
    }

    @Test
    void aLinkStartsNoRun() throws Exception {
        HttpRequest get =
                HttpRequest.newBuilder(server.address().resolve("/run")).build();

        assertThat(HTTP.send(get, HttpResponse.BodyHandlers.discarding()).statusCode())
                .isEqualTo(404);
    }

    private static String form(Map<String, ?> changes) {
        Map<String, Object> form =
                new HashMap<>(Map.of("items", 1, "limit", 2, "spread", 0, "failures", 0, "policy", "SKIP"));
        form.putAll(changes);
        return JSON.writeValueAsString(form);
    }

    private static List<Race.Lane> run(Map<String, ?> changes) throws Exception {
        List<String> frames = post(form(changes)).body().lines().toList();
        return JSON.readValue(frames.get(frames.size() - 1), Race.Frame.class).lanes();
    }

    private static HttpResponse<String> post(String body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(server.address().resolve("/run"))
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    }

    private static Socket connect() throws IOException {
        return new Socket(server.address().getHost(), server.address().getPort());
    }

    /** Posts by hand, since the JDK's client does not let {@code Host} be set. */
    private static int status(Socket socket, String headers, String body) throws IOException {
        String request =
                "POST /run HTTP/1.1\r\n" + headers + "\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
        socket.getOutputStream().write(request.getBytes(UTF_8));
        String statusLine = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        return Integer.parseInt(statusLine.split(" ", -1)[1]);
    }
}
