package dev.fanout.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.demo.Programs.Ran;
import dev.fanout.demo.race.LocalServer;
import java.io.BufferedReader;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(180)
class CommandLineTests {

    @TempDir
    Path directory;

    @Test
    void withNoArgumentsItPrintsTheTimelinesAndExits() throws Exception {
        Files.writeString(directory.resolve("application.properties"), "fanout.sequential=true");

        Ran ran = Programs.run(directory, "\"$JAVA\" $DEMO");

        assertThat(ran.status()).isZero();
        assertThat(ran.err()).isEmpty();
        String all = "12 of 12 results: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24]";
        List<String> parts = List.of(ran.out().split("\n@", -1));
        assertThat(parts).hasSize(7);
        assertThat(parts.get(1)).startsWith("Series").contains("peak concurrency 1, requests 12, rejections 0", all);
        assertThat(parts.get(2))
                .startsWith("Parallel")
                .containsPattern("requests 12, rejections [1-8]\n")
                .containsPattern("\\| *x+\n")
                .doesNotContain(all);
        assertThat(parts.get(3))
                .startsWith("Limited(4)")
                .contains("peak concurrency 4, requests 12, rejections 0", all);
        assertThat(parts.get(4))
                .startsWith("Parallel on an adaptive limit")
                .containsPattern("\\| *x[x ]*#+\n")
                .containsPattern("the limit went from 8 to [1-7]\n")
                .contains(all);
        assertThat(parts.get(5)).containsPattern(" 6 \\| *#{29,}\n").contains("requests 12,", all);
        assertThat(parts.get(6)).contains("hedges = 1", all).containsPattern(" 6 \\| *~+#+~?\n");
        assertThat(parts.subList(1, 7)).allSatisfy(part -> {
            assertThat(part).containsPattern("wall time \\d+ ms");
            assertThat(part.lines().filter(line -> line.matches(" +\\d+ \\|[ x~#]+")))
                    .hasSize(12);
        });
    }

    @Test
    void helpGoesToStandardOutput() throws Exception {
        assertThat(Programs.run(directory, "\"$JAVA\" $DEMO --help")).isEqualTo(new Ran(0, Arguments.USAGE, ""));
    }

    @Test
    void anUnknownOptionIsNamed() throws Exception {
        assertThat(Programs.run(directory, "\"$JAVA\" $DEMO --sreve"))
                .isEqualTo(new Ran(2, "", "fanout-demo: unknown option '--sreve'\n" + Arguments.USAGE));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a b           | unexpected argument 'b'
            a --serve     | unexpected argument '--serve'
            --serve 80 81 | unexpected argument '81'
            --serve http  | the port must be a number from 0 to 65535, but was 'http'
            --serve 65536 | the port must be a number from 0 to 65535, but was '65536'
            """)
    void badArgumentsAreExplained(String line, String message) {
        assertThatThrownBy(() -> Arguments.parse(line.split(" "))).hasMessage(message);
    }

    @Test
    void servePrintsTheAddressOfThePage() throws Exception {
        Process demo = Programs.bash(directory, "exec \"$JAVA\" $DEMO --serve").start();
        try (BufferedReader out = demo.inputReader()) {
            String line = out.readLine();
            assertThat(line).matches("Open http://127\\.0\\.0\\.1:\\d+/ in a browser.*");
            try (InputStream page = URI.create(line.split(" ", -1)[1]).toURL().openStream()) {
                assertThat(page.readAllBytes()).asString().contains("@Series", "@Parallel", "@Limited");
            }
        } finally {
            demo.destroyForcibly();
        }
    }

    @Test
    void aPortInUseIsExplained() throws Exception {
        try (LocalServer taken = new LocalServer(0, exchange -> {})) {
            int port = taken.address().getPort();

            Ran ran = Programs.run(directory, "\"$JAVA\" $DEMO --serve " + port);

            assertThat(ran.status()).isOne();
            assertThat(ran.err())
                    .startsWith("fanout-demo: cannot listen on port " + port)
                    .hasLineCount(1);
        }
    }

    @Test
    void theDemoUsesOnlyThePublicApi() throws Exception {
        try (Stream<Path> files = Files.walk(Path.of("src/main"))) {
            assertThat(files.filter(Files::isRegularFile))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file)
                            .content()
                            .doesNotContain("dev.fanout.internal", "dev.fanout.autoconfigure"));
        }
    }
}
