package dev.fanout.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;

/** A new PostgreSQL cluster, made by the {@code pg_ctl} on the PATH, on a free port of 127.0.0.1. */
final class PostgresServer implements AutoCloseable {

    private final Path directory;
    private final int port;

    /** Skips the test where PostgreSQL is not installed, unless {@code fanout.test.require-tools} is set. */
    PostgresServer() throws IOException {
        assumeTrue(
                Boolean.getBoolean("fanout.test.require-tools")
                        || Pattern.compile(File.pathSeparator)
                                .splitAsStream(System.getenv("PATH"))
                                .anyMatch(entry -> Files.isExecutable(Path.of(entry, "pg_ctl"))),
                "pg_ctl is not on the PATH");
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        directory = Files.createTempDirectory("fanout-postgres");
        if (isRoot()) {
            Files.setOwner(
                    directory,
                    directory.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
        }
        control("initdb", "-o", "--username=test --auth=trust --no-sync");
        control("start", "-l", "log", "-o", "-F -h 127.0.0.1 -k '' -p " + port);
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test";
    }

    /** PostgreSQL refuses to run as root. */
    private static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    private void control(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(isRoot() ? List.of("runuser", "-u", "nobody", "--") : List.of());
        command.addAll(List.of("pg_ctl", "-D", "data"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
    }

    @Override
    public void close() throws IOException {
        control("stop", "-m", "immediate");
        FileSystemUtils.deleteRecursively(directory);
    }
}
