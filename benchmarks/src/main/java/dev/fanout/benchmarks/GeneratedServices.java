package dev.fanout.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import org.springframework.util.Assert;

/** Compiles components that are each a class of their own, since Spring and the JIT both cache by class. */
final class GeneratedServices {

    static final String PACKAGE = "generated";

    private static final String IMPORTS = """
            package generated;
            import java.util.*;
            import java.util.function.UnaryOperator;
            import org.springframework.stereotype.Component;
            """;

    private static final String ANNOTATION =
            "@dev.fanout.benchmarks.Advised @dev.fanout.Limited(limitString = \"" + Fanouts.LIMIT + "\")";

    private static final Map<String, Path> COMPILED = new HashMap<>();

    private GeneratedServices() {}

    /** Returns a directory with the classes of {@code count} services, of which the first are annotated. */
    static Path compile(int count, int annotated) {
        return COMPILED.computeIfAbsent(count + "-" + annotated, name -> {
            StringBuilder source = new StringBuilder(IMPORTS);
            for (int i = 0; i < count; i++) {
                source.append(service(i, i < annotated ? ANNOTATION : ""));
            }
            try {
                Path directory = Files.createDirectories(
                        Library.target().resolve("services").resolve(name));
                Path file = Files.writeString(directory.resolve("Services.java"), source);
                String classPath = Library.classPath(Library.STARTER, List.of());
                int status = ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-d",
                                directory.toString(),
                                "-proc:none",
                                "-parameters",
                                "-cp",
                                classPath,
                                file.toString());
                Assert.state(status == 0, "The generated services do not compile");
                return directory;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static String service(int number, String annotation) {
        return """
                @Component
                class Service%d implements dev.fanout.benchmarks.Mapper {
                    private String label = "";
                    public String getLabel() { return label; }
                    public void setLabel(String label) { this.label = label; }
                    %s
                    public List<Object> map(List<Object> items, UnaryOperator<Object> task) {
                        List<Object> results = new ArrayList<>(items.size());
                        for (Object item : items) {
                            results.add(task.apply(item));
                        }
                        return results;
                    }
                }
                """.formatted(number, annotation);
    }
}
