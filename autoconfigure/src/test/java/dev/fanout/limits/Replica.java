package dev.fanout.limits;

import static dev.fanout.testing.Numbers.upTo;

import dev.fanout.FanOutException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;

/** An application in a JVM of its own, which calls the test's HTTP service for as long as it lives. */
final class Replica {

    private Replica() {}

    /** Takes its name, the port of Redis, the port of the service and its Redis library. */
    public static void main(String[] args) throws IOException {
        String service = "http://127.0.0.1:" + args[2];
        Instance app = new Instance(
                RedisClient.Library.valueOf(args[3])
                        .connect(Integer.parseInt(args[1]))
                        .bean(),
                "a.concurrency=4",
                "a.lease=" + ThreeJvmsTests.LEASE.toMillis() + "ms",
                "a.cluster-timeout=1s");
        Thread caller = new Thread(() -> {
            while (true) {
                try {
                    app.downstream.limited(upTo(1_000), item -> get(service + "/work?" + args[0]));
                } catch (FanOutException failure) {
                    boolean clear = failure.getMessage().contains("cluster-timeout");
                    get(service + "/failed?" + (clear ? args[0] : "unclear"));
                }
            }
        });
        caller.start();
        get(service + "/clock?" + System.currentTimeMillis());
        // The pipe closes if the test's JVM dies.
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    private static void get(String url) {
        try (InputStream body =
                URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            body.readAllBytes();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
