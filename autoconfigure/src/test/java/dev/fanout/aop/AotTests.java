package dev.fanout.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Jvms;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/** Generates, compiles and runs an application as Boot's build plugins would. */
@Timeout(300)
class AotTests {

    @TempDir
    Path directory;

    @Test
    void anApplicationStartsAndFansOutFromGeneratedCode() throws Exception {
        Path sources = directory.resolve("sources");
        Path classes = directory.resolve("classes");
        String classPath = Jvms.CLASS_PATH + File.pathSeparator + classes;

        Jvms.run(
                directory,
                classPath,
                "-XX:TieredStopAtLevel=1",
                SpringApplicationAotProcessor.class.getName(),
                AotApplication.class.getName(),
                sources.toString(),
                classes.toString(),
                classes.toString(),
                "example",
                "application");
        List<String> javac =
                new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", classPath, "-d", classes.toString()));
        filesIn(sources).forEach(source -> javac.add(source.toString()));
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)))
                .isZero();
        String output = Jvms.run(
                directory,
                classPath,
                "-XX:TieredStopAtLevel=1",
                "-Dspring.aot.enabled=true",
                AotApplication.class.getName());

        assertThat(output)
                .contains("generated=true threads=[fanout-acme, fanout-acme, fanout-acme] joined=a+b+c batches=[2, 1]")
                .doesNotContain("WARN");
        assertThat(filesIn(classes)).anyMatch(file -> file.endsWith("AotApplication$Service$$SpringCGLIB$$0.class"));
        StringBuilder hints = new StringBuilder();
        for (Path file : filesIn(classes.resolve("META-INF/native-image"))) {
            hints.append(Files.readString(file));
        }
        assertThat(hints)
                .contains(
                        "interceptorsAndDynamicMethodMatchers",
                        "currentProxy",
                        "Current.class",
                        AotApplication.Plus.class.getName(),
                        AotApplication.Sku.class.getName());
    }

    private static List<Path> filesIn(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }
}
