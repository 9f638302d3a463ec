package dev.fanout.demo.race;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/** Answers {@code GET /21} with {@code 42}, slowly, and with 429 while it already has {@link #CAPACITY} requests. */
final class SlowService implements AutoCloseable {

    static final int CAPACITY = 4;

    static final int TOO_MANY_REQUESTS = 429;

    /** Even a refusal takes a round trip, which the loopback interface would hide. */
    private static final int REFUSAL_MILLIS = 50;

    private final Workload workload;
    private final Semaphore room = new Semaphore(CAPACITY);
    private final AtomicBoolean hasStalled = new AtomicBoolean();
    private final LocalServer server;

    SlowService(Workload workload) throws IOException {
        this.workload = workload;
        this.server = new LocalServer(0, this::handle);
    }

    URI address() {
        return server.address();
    }

    private void handle(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        int item = path.matches("/[0-9]{1,9}") ? Integer.parseInt(path.substring(1)) : 0;
        if (item < 1 || item > workload.latencies().size()) {
            LocalServer.respond(exchange, 404, "No such item");
            return;
        }
        if (!room.tryAcquire()) {
            pause(REFUSAL_MILLIS);
            LocalServer.respond(exchange, TOO_MANY_REQUESTS, "Too Many Requests");
            return;
        }
        try {
            boolean stalls = item == workload.stalling() && !hasStalled.getAndSet(true);
            pause(stalls ? Workload.STALL_MILLIS : workload.latencies().get(item - 1));
        } finally {
            // Before the answer, so that a client that keeps to the capacity is never refused.
            room.release();
        }
        if (workload.failing().contains(item)) {
            LocalServer.respond(exchange, 500, "Internal Server Error");
        } else {
            LocalServer.respond(exchange, 200, Integer.toString(2 * item));
        }
    }

    private static void pause(int millis) throws InterruptedIOException {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("The service is closing");
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
