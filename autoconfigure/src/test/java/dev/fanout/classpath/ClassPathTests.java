package dev.fanout.classpath;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Isolation;
import dev.fanout.testing.Jvms;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The library is loaded anew here, as a filtering class loader would still link it against the hidden jars. */
@Timeout(300)
class ClassPathTests {

    private static final String REQUIRED = "spring-(boot|boot-autoconfigure|aop|beans|context|core|expression|jcl)"
            + "|commons-logging|micrometer-(observation|commons)|slf4j-api|jspecify"
            + "|logback-(core|classic)";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "aspectjweaver",
                "spring-tx",
                "spring-orm",
                "spring-web|spring-security-web",
                "jakarta.persistence-api",
                "hibernate-core",
                "spring-data-commons",
                "spring-security-core",
                "context-propagation",
                "micrometer-core",
                "spring-boot-actuator(-autoconfigure)?",
                "reactor-core|reactive-streams",
                "kotlin.*",
                "redisson"
            })
    void anApplicationFansOutWithout(String artifacts) throws Exception {
        URL[] classPath = Isolation.classPath(named(artifacts).negate());
        assertThat(classPath).hasSizeLessThan(Isolation.classPath(jar -> true).length);
        assertThat(run(classPath, false))
                .isEqualTo(expected(!artifacts.equals("spring-security-core"), !artifacts.equals("spring-tx")));
    }

    @Test
    void aBootApplicationFansOutWithNoOptionalDependencyAtAll() throws Exception {
        assertThat(run(Isolation.classPath(named(REQUIRED)), true)).isEqualTo(expected(false, false));
    }

    @Test
    void theStandaloneFanOutNeedsOnlySlf4j() throws Exception {
        try (URLClassLoader loader = isolated(Isolation.classPath(named("slf4j-api|logback-(core|classic)")))) {
            assertThat(Isolation.<Supplier<List<ClassLoader>>, List<ClassLoader>>run(
                            loader, SpringFreeProgram.class, Supplier::get))
                    .containsExactly(loader, loader);
        }
    }

    /** In a JVM of its own, which lets go of soft references at once: Spring's caches are made of them. */
    @Test
    void fiftyRestartsLeakNoClassLoader(@TempDir Path directory) throws Exception {
        String output = Jvms.run(
                directory,
                Jvms.CLASS_PATH,
                "-XX:SoftRefLRUPolicyMSPerMB=0",
                "-XX:TieredStopAtLevel=1",
                Restarts.class.getName());
        assertThat(output).contains("Class loaders left: 0");
    }

    private static List<String> run(URL[] classPath, boolean allOfBoot) throws Exception {
        try (URLClassLoader loader = isolated(classPath)) {
            return Isolation.<Function<Boolean, List<String>>, List<String>>run(
                    loader, SmallApplication.class, application -> application.apply(allOfBoot));
        }
    }

    private static List<String> expected(boolean security, boolean transactions) {
        List<String> seen = new ArrayList<>(Collections.nCopies(6, "r1 it true"));
        seen.add("total 3");
        if (security) {
            seen.add("ann");
        }
        if (transactions) {
            seen.add("joined");
        }
        return seen;
    }

    private static URLClassLoader isolated(URL[] classPath) {
        return new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader());
    }

    private static Predicate<String> named(String artifacts) {
        return Pattern.compile("(" + artifacts + ")-\\d.*\\.jar").asMatchPredicate();
    }
}
