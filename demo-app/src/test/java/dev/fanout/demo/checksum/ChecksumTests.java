package dev.fanout.demo.checksum;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.demo.DemoApplication;
import dev.fanout.demo.Programs;
import dev.fanout.demo.Programs.Ran;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;

@Timeout(180)
@EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU tools, and a file system that takes any bytes as a name")
class ChecksumTests {

    private static final String SHA256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    private static ConfigurableApplicationContext context;
    private static ChecksumCommand command;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() {
        context = DemoApplication.start();
        command = context.getBean(ChecksumCommand.class);
    }

    @AfterAll
    static void stop() {
        context.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"C.UTF-8", "C"})
    void agreesWithSha256sumByteForByte(String locale) throws Exception {
        shell("""
                mkdir -p tree/a/deep tree/empty tree/$'new\\nline' tree/$'\\xff' && cd tree
                for name in a.txt a/b a/deep/c a0 B .hidden ' two  spaces ' -dash '*' '100%41+#?' 'back\\slash' \\
                    $'new\\nline/x' $'carriage\\rreturn' $'tab\\t' $'caf\\xc3\\xa9' $'cafe\\xcc\\x81' $'\\xef\\xbd\\xa1' \\
                    $'\\xf0\\x9f\\x98\\x80' $'latin\\xe9' $'\\xff/\\xfe'; do printf %s "$name" > "./$name"; done
                : > nothing
                truncate -s 80M larger-than-the-heap
                mkfifo fifo && ln -s a.txt link && ln -s . loop && ln -s gone dangling
                """);

        Ran ran = Programs.run(directory, "LC_ALL=" + locale + " \"$JAVA\" $DEMO tree");

        assertThat(ran)
                .isEqualTo(new Ran(0, sha256sum("tree"), "fanout-demo: symbolic links and special files skipped: 4\n"));
        assertThat(ran.out()).hasLineCount(22);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tree", "tree/", "tree//", "./tree/../tree/.", "link"})
    void printsTheDirectoryAsItWasTyped(String spelling) throws Exception {
        shell("mkdir -p tree/sub && ln -s tree link && for i in {1..100}; do echo $i > tree/sub/$i; done");
        String argument = directory + "/" + spelling;

        assertThat(capture(output -> command.run(argument, output))).isEqualTo(new Ran(0, sha256sum(argument), ""));
    }

    @Test
    void anEmptyDirectoryPrintsNothing() {
        assertThat(capture(output -> command.run(directory.toString(), output))).isEqualTo(new Ran(0, "", ""));
    }

    @Test
    void whatIsNoDirectoryIsRefused() throws Exception {
        shell("touch file && mkfifo fifo");

        assertRefused(directory + "/missing", "No such file or directory");
        assertRefused("", "No such file or directory");
        assertRefused(directory + "/file", "Not a directory");
        assertRefused(directory + "/fifo", "Not a directory");
    }

    @Test
    void anArgumentThatTheJvmCouldNotDecodeIsExplained() {
        Ran ran = capture(output -> command.run(directory + "/latin\uFFFD", output));

        assertThat(ran.status()).isOne();
        assertThat(ran.err()).contains("not text in the current locale", "Give its parent directory");
    }

    @Test
    void whatIsUnreadableIsNamedAndTheRestIsHashed() throws Exception {
        shell("mkdir -p tree/locked && touch tree/secret && printf abc > tree/z && chmod 0 tree/locked tree/secret");
        // Permission bits bind root only once it has given up the right to ignore them.
        String unprivileged = Programs.isRoot()
                ? Programs.require("setpriv") + " --inh-caps=-all --bounding-set=-dac_override,-dac_read_search "
                : "";

        Ran ran = Programs.run(directory, unprivileged + "\"$JAVA\" $DEMO tree");

        assertThat(ran).isEqualTo(new Ran(1, SHA256_OF_ABC + "  tree/z\n", """
                fanout-demo: cannot read 'tree/locked': Permission denied
                fanout-demo: cannot read 'tree/secret': Permission denied
                """));
    }

    @Test
    void aFileThatVanishesIsNamedAndTheRestIsHashed() throws Exception {
        shell("touch a && printf abc > b");
        Listing listing = new Listing(directory, FileName.typed("."));
        Files.delete(directory.resolve("a"));

        assertThat(capture(output -> command.print(listing, output)))
                .isEqualTo(new Ran(
                        1, SHA256_OF_ABC + "  ./b\n", "fanout-demo: cannot read './a': No such file or directory\n"));
    }

    @Test
    void aClosedPipeEndsItQuietlyWithoutReadingOn() throws Exception {
        shell("mkdir tree && touch tree/a && truncate -s 1T tree/endless");

        assertThat(Programs.run(directory, "\"$JAVA\" $DEMO tree | true")).isEqualTo(new Ran(141, "", ""));
    }

    @Test
    void aFullDiskIsAnError() throws Exception {
        shell("touch a");
        OutputStream full = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                throw new IOException("No space left on device");
            }
        };
        ByteArrayOutputStream err = new ByteArrayOutputStream();

        assertThat(command.run(directory.toString(), new Output(full, err, false)))
                .isOne();
        assertThat(err.toString(ISO_8859_1))
                .isEqualTo("fanout-demo: cannot write the output: No space left on device\n");
    }

    @Test
    void aTerminalGetsABarThatLeavesOnlyTheLinesBehind() throws Exception {
        shell("mkdir tree && printf abc > tree/a && truncate -s 20M tree/b");

        String screen = onTerminal("\"$JAVA\" $DEMO tree");

        assertThat(screen).contains("SHA-256 100% [=", "20/20 MiB");
        assertThat(screen.replace("\r\n", "\n").replaceAll("[^\n]*\r", "")).isEqualTo(sha256sum("tree"));
    }

    @Test
    void aPipeOnATerminalGetsNoBar() throws Exception {
        shell("mkdir tree && printf abc > tree/a");

        assertThat(onTerminal("\"$JAVA\" $DEMO tree | cat")).isEqualTo(SHA256_OF_ABC + "  tree/a\r\n");
    }

    private void assertRefused(String argument, String reason) {
        assertThat(capture(output -> command.run(argument, output)))
                .isEqualTo(new Ran(1, "", "fanout-demo: cannot read '" + argument + "': " + reason + "\n"));
    }

    private String onTerminal(String line) throws Exception {
        return shell(
                "TERM=xterm " + Programs.require("script") + " -qec 'stty cols 100 rows 24; " + line + "' /dev/null");
    }

    private String sha256sum(String argument) throws Exception {
        return shell("find -H '" + argument + "' -type f -print0 | LC_ALL=C sort -z | xargs -0 "
                + Programs.require("sha256sum"));
    }

    private String shell(String script) throws Exception {
        Ran ran = Programs.run(directory, script);
        assertThat(ran.status()).as("%s", ran).isZero();
        return ran.out();
    }

    private static Ran capture(ToIntFunction<Output> action) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = action.applyAsInt(new Output(out, err, false));
        return new Ran(status, out.toString(ISO_8859_1), err.toString(ISO_8859_1));
    }
}
