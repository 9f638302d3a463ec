package dev.fanout.demo.race;

import dev.fanout.OverloadException;
import dev.fanout.demo.race.Timeline.State;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CancellationException;

/** A blocking client of a {@link SlowService}. It records each request, so retries and hedges show in the timeline. */
public final class ServiceClient {

    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final URI service;
    private final Recording recording;

    ServiceClient(URI service, Recording recording) {
        this.service = service;
        this.recording = recording;
        // A first request, so that the timeline is not charged for loading the HTTP classes.
        get("/");
    }

    public int twice(int item) {
        int request = recording.requestStarted(item);
        State state = State.FAILED;
        try {
            HttpResponse<String> response = get("/" + item);
            if (response.statusCode() == 200) {
                state = State.SUCCEEDED;
                return Integer.parseInt(response.body());
            }
            String message = "item " + item + " got " + response.statusCode() + " " + response.body();
            if (response.statusCode() == SlowService.TOO_MANY_REQUESTS) {
                state = State.REJECTED;
                // The JDK's client has no exception for a status. With RestClient, Fanout would recognise its own.
                throw new OverloadException(message);
            }
            throw new IllegalStateException(message);
        } finally {
            recording.requestEnded(request, Thread.currentThread().isInterrupted() ? State.CANCELLED : state);
        }
    }

    private HttpResponse<String> get(String path) {
        try {
            return HTTP.send(
                    HttpRequest.newBuilder(service.resolve(path)).build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("The request was interrupted");
        }
    }
}
