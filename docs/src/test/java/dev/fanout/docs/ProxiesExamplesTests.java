package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(60)
class ProxiesExamplesTests {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));

    @Test
    void aPointcutBatchesAMethodWithNoAnnotation() {
        application
                .withBean(GeoClient.class)
                .withPropertyValues(
                        "fanout.methods.geocoding.pointcut=execution(* *..*GeoClient.locate(..))",
                        "fanout.methods.geocoding.limit=4",
                        "fanout.methods.geocoding.batch-size=100",
                        "fanout.methods.geocoding.timeout=30s")
                .run(context -> assertThat(context.getBean(GeoClient.class).locate(Collections.nCopies(250, 1L)))
                        .containsExactly(100, 100, 50));
    }

    static class GeoClient {
        public List<Integer> locate(List<Long> ids) {
            return List.of(ids.size());
        }
    }

    @Test
    void theBeanFansOutWhereASelfCallWouldNot() {
        application
                .withBean(Reports.class)
                .run(context -> assertThat(context.getBean(Reports.class).report(List.of(0L, 1L)))
                        .isEqualTo("line 0\nline 1"));
    }

    static class Reports {
        private final FanOut fanOut;

        Reports(FanOut fanOut) {
            this.fanOut = fanOut;
        }

        public String report(List<Long> ids) {
            return String.join("\n", fanOut.limited(8).map(ids, this::line));
        }

        private String line(long id) {
            return "line " + id;
        }
    }
}
