package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the README and the manual honest: their Java is code that this module runs, and their links lead somewhere. */
class ManualTests {

    private static final Pattern JAVA_BLOCK = Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)#]+)[^)]*\\)");

    static List<Path> pages() throws IOException {
        List<Path> pages = new ArrayList<>(filesIn(Path.of(".."), ".md"));
        pages.addAll(filesIn(Path.of("."), ".md"));
        return pages;
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyJavaBlockStandsInATestedSource(Path page) throws IOException {
        List<String> sources = new ArrayList<>();
        for (Path source : filesIn(Path.of("src/test/java/dev/fanout/docs"), ".java")) {
            sources.add(withoutIndentation(Files.readString(source)));
        }
        assertThat(matches(JAVA_BLOCK, page))
                .filteredOn(block -> sources.stream().noneMatch(source -> source.contains(withoutIndentation(block))))
                .as("blocks of %s that no test has", page)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFile(Path page) throws IOException {
        assertThat(matches(LOCAL_LINK, page))
                .allSatisfy(link -> assertThat(page.resolveSibling(link)).exists());
    }

    private static List<String> matches(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page))
                .results()
                .map((MatchResult match) -> match.group(1))
                .toList();
    }

    private static List<Path> filesIn(Path directory, String suffix) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }

    private static String withoutIndentation(String code) {
        return code.lines().map(String::strip).collect(Collectors.joining("\n"));
    }
}
