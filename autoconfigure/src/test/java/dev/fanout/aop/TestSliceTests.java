package dev.fanout.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.Series;
import dev.fanout.SharedLimits;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.test.context.ContextConfiguration;

/** The one slice that has the same name on both Boot lines. Its properties name things that only an application has. */
@Timeout(120)
@JsonTest(
        properties = {
            "fanout.executor.bean-name=elsewhere",
            "fanout.limits.partner-api.concurrency=2",
            "fanout.limits.partner-api.cluster=true",
            "fanout.limits.mailServer.concurrency=2",
            "fanout.limits.mailServer.cluster=true",
            "fanout.limits[example.org].concurrency=2",
            "fanout.limits[example.org].cluster=true",
            "fanout.methods.vendor.pointcut=execution(* com.vendor..*.locate(..))"
        })
@ContextConfiguration(classes = TestSliceTests.Batches.class)
class TestSliceTests {

    @Autowired
    Batches batches;

    @Test
    void theAnnotationsAndTheBeansWorkWithNoImport(@Autowired FanOut fanOut, @Autowired SharedLimits limits) {
        assertThat(batches.sizes(List.of("a", "b", "c"))).containsExactly(2, 1);
        assertThat(fanOut.limited(2).map(List.of("a", "bb"), String::length)).containsExactly(1, 2);
        assertThat(limits.names()).containsExactlyInAnyOrder("partner-api", "mailServer", "example.org");
    }

    @Test
    void aMethodWhoseMergerBeanIsLeftOutFailsOnlyWhenCalled() {
        assertThatThrownBy(() -> batches.total(List.of("a", "b")))
                .hasMessageContaining("Cannot apply @Series to Batches.total(");
    }

    @Nested
    class InANestedClass {
        @Test
        void theContextIsShared(@Autowired Batches same) {
            assertThat(same).isSameAs(batches);
            assertThat(same.sizes(List.of("a", "b", "c"))).containsExactly(2, 1);
        }
    }

    interface Sizer {
        List<Integer> sizes(List<String> items);
    }

    static class Batches implements Sizer {
        @Override
        @Series(batchSize = 2, sharedLimit = "partner-api")
        public List<Integer> sizes(List<String> items) {
            return List.of(items.size());
        }

        @Series
        public int total(List<String> items) {
            return items.size();
        }
    }
}
