package dev.fanout.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.Assert;

/** A finished run of a main class in a JVM of its own. */
record ChildJvm(int status, String output) {

    static ChildJvm run(List<String> options, String classPath, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-XX:+UseG1GC", "-cp", classPath, main.getName()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return new ChildJvm(process.waitFor(), output.strip());
    }

    ChildJvm requireSuccess() {
        Assert.state(status == 0, output);
        return this;
    }

    String lastLine() {
        return output.substring(output.lastIndexOf('\n') + 1);
    }
}
