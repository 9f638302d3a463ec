package dev.fanout.limits;

import static dev.fanout.testing.Refusals.assertRefusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fanout.FanOut;
import dev.fanout.SharedLimits;
import dev.fanout.autoconfigure.LimitProperties;
import dev.fanout.testing.Apps;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

@Timeout(60)
class LimitPropertiesTests {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            rate=100                              | fanout.limits.a.rate is '100'              | 100/s, 600/m or 5000/h
            rate=0/s                              | fanout.limits.a.rate is '0/s'              | from 1 to 1000000000000
            rate=1.5/s                            | fanout.limits.a.rate is '1.5/s'            | a whole number
            rate=5/d                              | fanout.limits.a.rate is '5/d'              | 100/s, 600/m or 5000/h
            rate=                                 | fanout.limits.a.rate is ''                 | 100/s, 600/m or 5000/h
            weight-rate=1e6/m                     | fanout.limits.a.weight-rate is '1e6/m'     | a whole number
            rate=1/s stall-timeout=30             | fanout.limits.a.stall-timeout is '30ms'    | at least 100ms
            rate=1/s adaptive=true                | no ceiling                                 | fanout.limits.a.concurrency
            concurrency=0                         | fanout.limits.a.concurrency is '0'         | at least 1
            cluster=true                          | neither a concurrency nor a rate           | fanout.limits.a.concurrency
            rate=1/s lease=5s                     | fanout.limits.a.lease is '5s'              | fanout.limits.a.cluster to true
            rate=1/s cluster-timeout=5s           | fanout.limits.a.cluster-timeout is '5s'    | fanout.limits.a.cluster to true
            rate=1/s cluster=true lease=30        | fanout.limits.a.lease is '30ms'            | from 100ms to 24h
            rate=1/s cluster=true cluster-timeout=-1s | fanout.limits.a.cluster-timeout is '-1s' | from 100ms to 24h
            rate=1/s cluster=true                 | no RedissonClient bean                     | redisson-spring-boot-starter
            """)
    void mistakeStopsTheStartUp(String properties, String cause, String action) {
        assertRefusal(withLimit(properties))
                .containsSubsequence(cause, "\nAction: ", action)
                .endsWith(".");
    }

    @Test
    void onlyAClusterLimitNeedsRedisson() {
        FilteredClassLoader withoutRedisson = new FilteredClassLoader("org.redisson");

        withLimit("concurrency=2 cluster=true")
                .withClassLoader(withoutRedisson)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("not on the class path", "org.redisson:"));
        withLimit("concurrency=2 cluster=false lease=5s")
                .withClassLoader(withoutRedisson)
                .run(context ->
                        assertThat(context.getBean(SharedLimits.class).names()).containsExactly("a"));
    }

    @Test
    void misspeltPropertyStopsTheStartUp() {
        withLimit("rate=1/s concurency=2")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("fanout.limits.a.concurency"));
    }

    @Test
    void misspeltNameIsRefusedWithTheKnownOnes() {
        ApplicationContextRunner runner = Apps.runner().withPropertyValues("fanout.limits.aa.concurrency=1");

        runner.withBean(Downstream.class)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("'a'", "fanout.limits", "aa"));
        runner.run(context -> assertThatIllegalArgumentException()
                .isThrownBy(() -> context.getBean(FanOut.class).parallel().sharedLimit("a"))
                .withMessageContainingAll("'a'", "[aa]"));
    }

    @Test
    void everyPropertyIsInTheIdeMetadata() throws IOException {
        StringBuilder metadata = new StringBuilder();
        for (Resource file : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            metadata.append(file.getContentAsString(UTF_8));
        }

        for (RecordComponent property : LimitProperties.class.getRecordComponents()) {
            String name = "fanout.limits.*." + DataObjectPropertyName.toDashedForm(property.getName());
            assertThat(metadata.indexOf('"' + name + '"')).as(name).isPositive();
        }
    }

    private static ApplicationContextRunner withLimit(String properties) {
        return Apps.runner()
                .withPropertyValues(Arrays.stream(properties.split(" ", -1))
                        .map(property -> "fanout.limits.a." + property)
                        .toArray(String[]::new));
    }
}
