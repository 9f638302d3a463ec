package dev.fanout.benchmarks;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.util.Assert;
import org.springframework.util.FileSystemUtils;

/** An empty PostgreSQL cluster on 127.0.0.1 that lasts as long as this JVM. */
final class Postgres {

    /** PostgreSQL refuses to run as root. */
    private static final List<String> AS_USER =
            "root".equals(System.getProperty("user.name")) ? List.of("runuser", "-u", "nobody", "--") : List.of();

    private Postgres() {}

    /** Returns its JDBC URL. */
    static String start() {
        try {
            int port;
            try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            String data = run("mktemp", "-d").strip();
            run("pg_ctl", "initdb", "-D", data, "-o", "--username=bench --auth=trust --no-sync");
            run("pg_ctl", "start", "-D", data, "-l", data + "/log", "-o", "-h 127.0.0.1 -k '' -p " + port);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                run("pg_ctl", "stop", "-D", data, "-m", "immediate");
                FileSystemUtils.deleteRecursively(new File(data));
            }));
            return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=bench";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String run(String... command) {
        try {
            Process process = new ProcessBuilder(
                            Stream.concat(AS_USER.stream(), Stream.of(command)).toList())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            Assert.state(process.onExit().join().exitValue() == 0, output);
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException("This row needs PostgreSQL's pg_ctl on the PATH", e);
        }
    }
}
