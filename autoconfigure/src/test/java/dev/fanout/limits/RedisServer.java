package dev.fanout.limits;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.testing.Apps;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;

/** A real Redis or Valkey from the PATH, on a free port of 127.0.0.1. It saves nothing, so it restarts empty. */
public final class RedisServer implements AutoCloseable {

    static final String HOST = "127.0.0.1";
    static final String STATE = "fanout:{a}:state";

    public final int port = freePort();
    private final String product;
    private final Path directory;
    private final List<String> command;
    private Process process;

    public RedisServer() {
        this("redis", "");
    }

    /** @param product {@code redis} or {@code valkey} */
    RedisServer(String product, String configuration, String... options) {
        requireProgram(product + "-server");
        this.product = product;
        try {
            directory = Files.createTempDirectory("fanout-redis");
            Files.writeString(directory.resolve("server.conf"), """
                    bind %s
                    port %s
                    save ""
                    %s
                    """.formatted(HOST, port, configuration));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        command = new ArrayList<>(List.of(product + "-server", "./server.conf"));
        command.addAll(List.of(options));
        start();
    }

    /** Skips the test where the program is not installed, unless {@code fanout.test.require-tools} is set. */
    static void requireProgram(String name) {
        boolean installed = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, name)));
        if (!installed && Boolean.getBoolean("fanout.test.require-tools")) {
            throw new AssertionError(name + " is not on the PATH, and fanout.test.require-tools is true");
        }
        if (!installed) {
            System.err.println("Skipping a test of cluster limits: " + name + " is not on the PATH");
        }
        assumeTrue(installed, name + " is not on the PATH");
    }

    static InetAddress address() throws IOException {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    }

    static int freePort() {
        try (ServerSocket free = new ServerSocket(0, 1, address())) {
            return free.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Does nothing if the server is running. */
    void start() {
        if (process != null && process.isAlive()) {
            return;
        }
        try {
            process = new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        await("PING", "PONG");
    }

    void stop() {
        process.destroyForcibly().onExit().join();
    }

    /** Runs the action while the server keeps its connections open and answers nothing. */
    void whileFrozen(Runnable action) {
        run("", "sh", "-c", "kill -STOP " + process.pid());
        try {
            action.run();
        } finally {
            run("", "sh", "-c", "kill -CONT " + process.pid());
        }
    }

    /** Sends commands, one to a line, and returns what the command-line client prints. */
    public String call(String commands) {
        return run(commands + "\n", product + "-cli", "-h", HOST, "-p", "" + port);
    }

    void await(String command, String expected) {
        Apps.eventually(() -> assertThat(call(command)).contains(expected));
    }

    /** Leaves the limits {@code a} and {@code b} known but unused, which spares a test the wait for an empty Redis. */
    public void reset() {
        String unused = """
                '{"format":2, "time":["0","0"], "settings":{}, "leases":{}, "pause":0, "starts":0, "weight":0}'""";
        assertThat(call("FLUSHALL\nSET fanout:{b}:state " + unused + "\nSET " + STATE + " " + unused))
                .endsWith("OK");
    }

    /** Returns the permits of limit {@code a} that Redis has leased out. */
    int permitsOut() {
        return Integer.parseInt(query("local out = 0 for _, lease in pairs(state.leases) do"
                + " out = out + lease.permits.held end return out"));
    }

    /** Runs Lua on the {@code state} of limit {@code a}. */
    public String query(String lua) {
        return call("EVAL \"local state = cjson.decode(redis.call('get', KEYS[1]) or '{\\\"leases\\\":{}}') " + lua
                + "\" 1 " + STATE);
    }

    private static String run(String input, String... command) {
        try {
            Process program =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            try (OutputStream in = program.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            return new String(program.getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void close() {
        stop();
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
