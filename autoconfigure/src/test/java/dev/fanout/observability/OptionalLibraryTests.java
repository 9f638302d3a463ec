package dev.fanout.observability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.autoconfigure.FanOutObservabilityAutoConfiguration;
import dev.fanout.testing.Isolation;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import reactor.core.publisher.Mono;

/** Starts the library in a class loader that really lacks the jars, so that a stray reference would fail to link. */
@Timeout(120)
class OptionalLibraryTests {

    @ParameterizedTest
    @CsvSource({
        "actuator|micrometer|context-propagation,     nothing,      ",
        "actuator|micrometer-(?!observation|commons), observations, fanOutCallObservations",
        "actuator,                                    meters,       fanOutSliceCounters",
        "micrometer-(?!observation|commons),          nothing,      fanOutEndpoint"
    })
    void eachPartNeedsOnlyItsOwnLibrary(String absent, String registry, String expected) throws Exception {
        URL[] classPath = Isolation.classPath(jar -> !jar.matches(".*(" + absent + ").*"));
        try (URLClassLoader loader = new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
            assertThat(Isolation.<Function<String, List<String>>, List<String>>run(
                            loader, App.class, app -> app.apply(registry)))
                    .isEqualTo(Stream.ofNullable(expected).toList());
        }
    }

    /** Makes a call, and returns the parts that were configured. */
    public static final class App implements Function<String, List<String>> {

        @Override
        public List<String> apply(String registry) {
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
                context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new MapPropertySource(
                                "test", Map.of("management.endpoints.web.exposure.include", "*")));
                context.register(Library.class, Reactive.class);
                if (registry.equals("meters")) {
                    context.registerBean(SimpleMeterRegistry.class);
                } else if (registry.equals("observations")) {
                    context.registerBean(ObservationRegistry.class, ObservationRegistry::create);
                }
                context.refresh();
                assertThat(context.getBean(FanOut.class).parallel().map(List.of(1, 2), item -> item))
                        .containsExactly(1, 2);
                assertThat(context.getBean(Reactive.class).echo(List.of(1, 2)).block())
                        .containsExactly(1, 2);
                return Stream.of("fanOutCallObservations", "fanOutSliceCounters", "fanOutEndpoint")
                        .filter(context::containsBean)
                        .toList();
            }
        }
    }

    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        FanOutAutoConfiguration.class,
        FanOutObservabilityAutoConfiguration.class
    })
    static class Library {}

    static class Reactive {

        @Parallel
        public Mono<List<Integer>> echo(List<Integer> items) {
            return Mono.just(items);
        }
    }
}
