package dev.fanout.limits;

import static dev.fanout.limits.Instance.linger;
import static dev.fanout.testing.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fanout.limits.RedisClient.Library;
import dev.fanout.testing.Jvms;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Three {@link Replica}s share a cluster limit of 4, as counted by the service that they call. Their clocks are an hour apart, and they use both libraries. */
@Timeout(180)
class ThreeJvmsTests {

    static final Duration LEASE = Duration.ofSeconds(2);

    private static final List<String> NAMES = List.of("one", "two", "three");

    private final RedisServer redis = new RedisServer();
    private final Service service = new Service();
    private final ExecutorService handlers = Executors.newCachedThreadPool();
    private final Map<String, Process> replicas = new HashMap<>();
    private HttpServer server;

    @BeforeAll
    static void requireFaketime() {
        RedisServer.requireProgram("faketime");
    }

    @AfterEach
    void stopEverything() {
        replicas.values().forEach(ThreeJvmsTests::kill);
        service.hold(false);
        server.stop(0);
        handlers.shutdownNow();
        redis.close();
    }

    @Test
    void limitHoldsThroughLongSlicesAKillAndAnOutage() throws IOException {
        startEverything();
        await().atMost(Duration.ofSeconds(100)).until(() -> service.served.containsAll(NAMES));
        eventually(() -> assertThat(service.hoursAhead).containsExactlyInAnyOrder(-1L, 0L, 1L));

        // Slices that outlast the lease keep their permits.
        service.hold(true);
        eventually(() -> assertThat(service.inFlight()).hasSize(4));
        linger(LEASE.toMillis() * 4 / 3);
        assertThat(service.peak()).isEqualTo(4);

        // A dead instance's permits come back, but only after what is left of their lease.
        String victim = service.inFlight().get(0);
        kill(replicas.get(victim));
        long killedAt = System.nanoTime();
        service.forget(victim);
        eventually(() -> assertThat(service.inFlight()).hasSize(4));
        assertThat(Duration.ofNanos(System.nanoTime() - killedAt)).isGreaterThan(LEASE.dividedBy(6));

        // Without Redis nothing starts, and calls fail.
        List<String> survivors =
                NAMES.stream().filter(name -> !name.equals(victim)).toList();
        redis.stop();
        service.served.clear();
        service.failed.clear();
        service.hold(false);
        eventually(() -> assertThat(service.failed).containsExactlyInAnyOrderElementsOf(survivors));
        assertThat(service.served).isEmpty();

        // An empty Redis is enough to go on.
        redis.start();
        eventually(() -> assertThat(service.served).containsAll(survivors));
        service.hold(true);
        eventually(() -> assertThat(service.inFlight()).hasSize(4));
        assertThat(service.peak()).isEqualTo(4);
    }

    private void startEverything() throws IOException {
        server = HttpServer.create(new InetSocketAddress(RedisServer.address(), 0), 0);
        server.setExecutor(handlers);
        server.createContext("/", service::handle);
        server.start();
        startReplica("one", "+0", Library.REDISSON);
        startReplica("two", "+1h", Library.SPRING_DATA);
        startReplica("three", "-1h", Library.SPRING_DATA);
    }

    private void startReplica(String name, String skew, Library library) throws IOException {
        ProcessBuilder java = new ProcessBuilder(
                        "faketime",
                        "-m",
                        "--exclude-monotonic",
                        "-f",
                        skew,
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx128m",
                        Replica.class.getName(),
                        name,
                        "" + redis.port,
                        "" + server.getAddress().getPort(),
                        library.name())
                .redirectErrorStream(true)
                .redirectOutput(Path.of("target", "replica-" + name + ".log").toFile());
        java.environment().put("CLASSPATH", Jvms.CLASS_PATH);
        // Otherwise libfaketime ends the JVM's timed waits at once.
        java.environment().put("FAKETIME_FORCE_MONOTONIC_FIX", "0");
        replicas.put(name, java.start());
    }

    /** The JVM is a child of faketime, which ends with it. */
    private static void kill(Process replica) {
        replica.children().forEach(ProcessHandle::destroyForcibly);
        replica.onExit().join();
    }

    private static final class Service {

        final Set<String> served = ConcurrentHashMap.newKeySet();
        final Set<String> failed = ConcurrentHashMap.newKeySet();
        final Set<Long> hoursAhead = ConcurrentHashMap.newKeySet();
        private final List<String> inFlight = new ArrayList<>();
        private boolean holding;
        private int peak;

        void handle(HttpExchange exchange) throws IOException {
            try (exchange) {
                String replica = exchange.getRequestURI().getQuery();
                if (exchange.getRequestURI().getPath().equals("/failed")) {
                    failed.add(replica);
                } else if (exchange.getRequestURI().getPath().equals("/clock")) {
                    long clock = Long.parseLong(exchange.getRequestURI().getQuery());
                    hoursAhead.add(Math.round((clock - System.currentTimeMillis()) / 3_600_000.0));
                } else {
                    work(replica);
                }
                exchange.sendResponseHeaders(204, -1);
            } catch (InterruptedException stopped) {
                Thread.currentThread().interrupt();
            }
        }

        private synchronized void work(String replica) throws InterruptedException {
            served.add(replica);
            inFlight.add(replica);
            peak = Math.max(peak, inFlight.size());
            do {
                wait(20);
            } while (holding);
            inFlight.remove(replica);
        }

        synchronized void hold(boolean holding) {
            this.holding = holding;
        }

        synchronized void forget(String replica) {
            inFlight.removeIf(replica::equals);
        }

        synchronized List<String> inFlight() {
            return List.copyOf(inFlight);
        }

        synchronized int peak() {
            return peak;
        }
    }
}
