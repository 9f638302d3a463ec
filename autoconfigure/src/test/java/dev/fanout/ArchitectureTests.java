package dev.fanout;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the package table in docs/design.md. */
class ArchitectureTests {

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .importUrl(FanOut.class.getProtectionDomain().getCodeSource().getLocation());

    private static final String[] EVERYWHERE = {"java..", "org.jspecify..", "com.google.errorprone..", "dev.fanout"};

    private static String[] everywhereAnd(String packages) {
        return Stream.concat(Stream.of(EVERYWHERE), Stream.of(packages.split(" ")))
                .toArray(String[]::new);
    }

    /** Kotlin's annotation is in the class files only; see KotlinLambda. */
    @Test
    void thePublicApiKnowsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("dev.fanout")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(everywhereAnd("kotlin.internal"))
                .check(LIBRARY);
    }

    @ParameterizedTest
    @CsvSource({
        "slice,  ..internal.slice",
        "limit,  ..internal.limit ..internal.overload org.slf4j",
        "job,    ..internal.job ..internal.limit ..internal.slice",
        "executor, ..internal.executor",
        "outcome, ..internal.outcome ..internal.job ..internal.slice org.slf4j",
        "call,   ..internal.call ..internal.outcome ..internal.executor ..internal.job ..internal.limit"
                + " ..internal.slice org.slf4j",
        "engine, ..internal.engine ..internal.call ..internal.outcome ..internal.executor ..internal.job"
                + " ..internal.limit ..internal.slice org.slf4j",
        "fluent, ..internal.fluent ..internal.job ..internal.engine ..internal.limit ..internal.slice",
        "shape,  ..internal.shape ..internal.slice org.springframework.core.. org.springframework.util kotlin.."
    })
    void aCorePackageKnowsOnlyWhatIsBelowIt(String name, String known) {
        classes()
                .that()
                .resideInAPackage("..internal." + name)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(everywhereAnd(known))
                .check(LIBRARY);
    }

    @ParameterizedTest
    @CsvSource({
        "reactor..,                     ..internal.reactor",
        "kotlinx..,                     ..internal.reactor",
        "org.redisson..,                ..internal.redis",
        "org.springframework.data.redis.., ..internal.redis",
        "io.micrometer.core..,          ..internal.observation",
        "org.springframework.security.., ..internal.context",
        "org.springframework.orm..,     ..internal.transaction"
    })
    void anOptionalLibraryStaysInItsPackage(String library, String home) {
        noClasses()
                .that()
                .resideOutsideOfPackages(home, "dev.fanout.autoconfigure")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(LIBRARY);
    }

    @Test
    void nothingImportsTheWiring() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.fanout", "..internal..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.fanout.autoconfigure", "dev.fanout.support")
                .check(LIBRARY);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.fanout.internal.(*)..").should().beFreeOfCycles().check(LIBRARY);
    }

    /** A nested class counts as part of its file. */
    @Test
    void noMoreThanThreeClassesDependOnOneAnother() {
        Map<String, Set<String>> uses = new HashMap<>();
        for (JavaClass type : LIBRARY.that(resideInAPackage("..internal.."))) {
            type.getDirectDependenciesFromSelf()
                    .forEach(use -> uses.computeIfAbsent(fileOf(type), file -> new HashSet<>())
                            .add(fileOf(use.getTargetClass().getBaseComponentType())));
        }
        Map<String, Set<String>> reaches = new HashMap<>();
        uses.keySet().forEach(file -> reaches.put(file, reachable(file, uses, new HashSet<>())));

        Set<Set<String>> cycles = uses.keySet().stream()
                .map(file -> reaches.get(file).stream()
                        .filter(other -> reaches.getOrDefault(other, Set.of()).contains(file))
                        .collect(Collectors.toSet()))
                .collect(Collectors.toSet());

        assertThat(cycles).isNotEmpty().filteredOn(cycle -> cycle.size() > 3).isEmpty();
    }

    private static String fileOf(JavaClass type) {
        return type.getName().replaceAll("\\$.*", "");
    }

    private static Set<String> reachable(String from, Map<String, Set<String>> uses, Set<String> seen) {
        for (String next : uses.getOrDefault(from, Set.of())) {
            if (seen.add(next)) {
                reachable(next, uses, seen);
            }
        }
        return seen;
    }
}
