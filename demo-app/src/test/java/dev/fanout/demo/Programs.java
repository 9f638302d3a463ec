package dev.fanout.demo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** Runs the demo and other programs as a user does, from a shell. */
public final class Programs {

    /** Output has one char per byte. */
    public record Ran(int status, String out, String err) {}

    private Programs() {}

    /** Finds a program on the PATH. Without it the test is skipped, or fails under {@code fanout.test.require-tools}. */
    public static Path require(String name) {
        Optional<Path> found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
        String missing = name + " is not on the PATH";
        if (Boolean.getBoolean("fanout.test.require-tools")) {
            assertThat(found)
                    .withFailMessage(missing + ", and fanout.test.require-tools is true")
                    .isPresent();
        }
        if (found.isEmpty()) {
            // Surefire keeps the reason for a skip to its report files.
            System.err.println("Skipping a test: " + missing);
        }
        assumeTrue(found.isPresent(), missing);
        return found.orElseThrow();
    }

    public static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    /** Prepares a Bash script, in which {@code "$JAVA" $DEMO} starts the demo. */
    public static ProcessBuilder bash(Path directory, String script) {
        ProcessBuilder builder = new ProcessBuilder(require("bash").toString(), "-o", "pipefail", "-c", script)
                .directory(directory.toFile());
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        builder.environment()
                .put(
                        "JAVA",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString());
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment()
                .put("DEMO", "-Xmx64m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC " + DemoApplication.class.getName());
        return builder;
    }

    public static Ran run(Path directory, String script) throws IOException, InterruptedException {
        Path out = Files.createTempFile("fanout-demo", ".out");
        Path err = Files.createTempFile("fanout-demo", ".err");
        Process process = bash(directory, script)
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            return new Ran(process.waitFor(), Files.readString(out, ISO_8859_1), Files.readString(err, ISO_8859_1));
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            Files.delete(out);
            Files.delete(err);
        }
    }
}
