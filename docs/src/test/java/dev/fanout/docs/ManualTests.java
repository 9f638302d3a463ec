package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the README and the manual honest: their Java is code that this module runs, and their links lead somewhere. */
class ManualTests {

    private static final Pattern JAVA_BLOCK = Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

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
    void everyLinkLeadsToAFileAndItsHeading(Path page) throws IOException {
        for (String link : matches(LOCAL_LINK, page)) {
            String[] fileAndAnchor = link.split("#", 2);
            Path target = fileAndAnchor[0].isEmpty() ? page : page.resolveSibling(fileAndAnchor[0]);
            assertThat(target).exists();
            if (fileAndAnchor.length == 2) {
                assertThat(matches(HEADING, target))
                        .as("anchors of %s", target)
                        .map(ManualTests::anchorOf)
                        .contains(fileAndAnchor[1]);
            }
        }
    }

    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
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
