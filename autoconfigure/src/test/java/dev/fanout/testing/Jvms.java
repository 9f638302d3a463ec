package dev.fanout.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a class of the tests in a JVM of its own. */
public final class Jvms {

    public static final String CLASS_PATH = System.getProperty("java.class.path");

    private Jvms() {}

    /** {@code arguments} are the JVM's options, the main class and its arguments. */
    public static Process start(Path output, String classPath, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:+UseSerialGC"));
        command.addAll(List.of(arguments));
        ProcessBuilder java =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        java.environment().put("CLASSPATH", classPath);
        return java.start();
    }

    /** Waits for the JVM to end well, and returns what it printed. */
    public static String run(Path directory, String classPath, String... arguments)
            throws IOException, InterruptedException {
        Path output = directory.resolve("output");
        Process jvm = start(output, classPath, arguments);
        try {
            int exitCode = jvm.waitFor();
            String printed = Files.readString(output);
            assertThat(exitCode).as(printed).isZero();
            return printed;
        } finally {
            jvm.destroyForcibly();
        }
    }
}
