package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.testing.App;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Jvms;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

@Timeout(300)
class ConstantMemoryTests {

    @Test
    void tenMillionLazyItemsFitIn64MegabytesWhetherTheySucceedOrFail(@TempDir Path directory) throws Exception {
        String output = Jvms.run(
                directory,
                classPathWithoutReactor(),
                "-Xmx64m",
                "-XX:+ExitOnOutOfMemoryError",
                Importer.class.getName());

        assertThat(output.lines())
                .contains(
                        "STOP saw 10000000",
                        "SKIP saw 10000000",
                        "COLLECT saw 10000000",
                        "COLLECT reported 1000000 failed, with 1000 outcomes up to index 9990")
                .as("the log is bounded too")
                .hasSizeLessThan(200);
    }

    /** A second JVM is also the place to show that Reactor is optional. */
    private static String classPathWithoutReactor() {
        return Stream.of(Jvms.CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> !entry.contains("reactor-") && !entry.contains("reactive-streams"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    static class Importer {

        public static void main(String[] arguments) {
            ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
            App app = new App(Importer.class);
            Importer importer = app.bean(Importer.class);
            run("STOP", importer::succeed);
            run("SKIP", importer::skip);
            run("COLLECT", importer::collect);
            app.close();
        }

        private static void run(String policy, BiConsumer<Stream<Long>, LongAdder> method) {
            LongAdder seen = new LongAdder();
            try {
                method.accept(LongStream.range(0, 10_000_000).boxed(), seen);
            } catch (FanOutException failure) {
                List<Outcome<Object, Object>> outcomes = failure.report().outcomes();
                System.out.println(policy + " reported " + failure.report() + ", with " + outcomes.size()
                        + " outcomes up to index "
                        + outcomes.get(outcomes.size() - 1).index());
            }
            System.out.println(policy + " saw " + seen);
        }

        @Limited(value = 64, batchSize = 10)
        void succeed(Stream<Long> ids, LongAdder seen) {
            seen.add(ids.count());
        }

        @Limited(value = 64, batchSize = 10, onFailure = FailurePolicy.SKIP)
        void skip(Stream<Long> ids, LongAdder seen) {
            seen.add(ids.count());
            throw new Boom("skipped");
        }

        @Limited(value = 64, batchSize = 10, onFailure = FailurePolicy.COLLECT)
        void collect(Stream<Long> ids, LongAdder seen) {
            seen.add(ids.count());
            throw new Boom("collected");
        }
    }
}
