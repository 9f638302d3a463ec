package dev.fanout.limits;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.testing.Apps;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;

/** A real {@code redis-server} from the PATH, on a free port of 127.0.0.1. It saves nothing, so it restarts empty. */
final class RedisServer implements AutoCloseable {

    private static final String HOST = "127.0.0.1";

    final int port;
    private Process process;

    /** Skips the test where Redis is not installed, unless {@code fanout.test.require-tools} is set. */
    RedisServer() {
        boolean installed = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, "redis-server")));
        if (!installed && Boolean.getBoolean("fanout.test.require-tools")) {
            throw new AssertionError("redis-server is not on the PATH, and fanout.test.require-tools is true");
        }
        if (!installed) {
            System.err.println("Skipping a test of cluster limits: redis-server is not on the PATH");
        }
        assumeTrue(installed, "redis-server is not on the PATH");
        try (ServerSocket free = new ServerSocket(0, 1, address())) {
            port = free.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        start();
    }

    static InetAddress address() throws IOException {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    }

    void start() {
        try {
            process = new ProcessBuilder("redis-server", "--bind", HOST, "--port", "" + port, "--save", "")
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        Apps.eventually(() -> {
            try {
                new Socket(address(), port).close();
            } catch (IOException notYet) {
                throw new AssertionError("redis-server does not listen on port " + port, notYet);
            }
        });
    }

    void stop() {
        process.destroyForcibly().onExit().join();
    }

    RedissonClient client() {
        return Redisson.create(config(port));
    }

    /** Small, and quick to retry, so that tests of an outage are short. */
    static Config config(int port) {
        Config config = new Config().setNettyThreads(2).setThreads(2);
        config.useSingleServer()
                .setAddress("redis://" + HOST + ":" + port)
                .setConnectionMinimumIdleSize(2)
                .setConnectionPoolSize(8)
                .setRetryDelay(new ConstantDelay(Duration.ofMillis(100)))
                .setReconnectionDelay(new ConstantDelay(Duration.ofMillis(100)));
        return config;
    }

    @Override
    public void close() {
        stop();
    }
}
