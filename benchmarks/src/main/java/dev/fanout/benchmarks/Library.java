package dev.fanout.benchmarks;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Parts of a class path. The build fills a directory of jars for each, except {@link #SERVICES}. */
enum Library {
    /** The starter, JMH and the peers: all that a row has unless it asks for more. */
    HARNESS,
    BOOT,
    STARTER,
    SECURITY,
    METRICS,
    REDISSON,
    LETTUCE,
    KOTLIN,
    /** Tomcat, Hibernate and PostgreSQL's driver. */
    DATABASE,
    /** {@link ManyMethods#COUNT} generated services. */
    SERVICES;

    /** Returns the build's output directory. */
    static Path target() {
        return Path.of(Objects.requireNonNull(System.getProperty("benchmarks.target"), "Start with benchmarks/run"));
    }

    /** Returns the class path of this module's own classes with these libraries. */
    static String classPath(Library base, List<Library> more) {
        return Stream.concat(
                        Stream.of(target().resolve("classes")),
                        Stream.concat(Stream.of(base), more.stream()).flatMap(library -> library.entries().stream()))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
    }

    private List<Path> entries() {
        if (this == SERVICES) {
            return List.of(GeneratedServices.compile(ManyMethods.COUNT, ManyMethods.COUNT));
        }
        try (Stream<Path> jars = Files.list(target().resolve("lib").resolve(name().toLowerCase(Locale.ROOT)))) {
            return jars.sorted().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
