package dev.fanout.aop;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.aop.MethodPlan;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.internal.job.Mode;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

@Timeout(120)
class PointcutTests {

    private static final String CLIENT = "dev.fanout.aop.PointcutTests.Client";
    private static final String SIZES = "pointcut=execution(* " + CLIENT + ".sizes(..))";

    private static ApplicationContextRunner with(String... attributes) {
        return Apps.runner()
                .withBean("client", Client.class)
                .withPropertyValues(Stream.of(attributes)
                        .map(each -> "fanout.methods.vendor." + each)
                        .toArray(String[]::new));
    }

    @Test
    void aMethodWithNoAnnotationIsBatchedUpToItsLimit() {
        with(SIZES, "limit=3", "batch-size=2").run(context -> {
            Client client = context.getBean(Client.class);
            assertThat(client.sizes(List.of(1, 2, 3, 4, 5), new CountDownLatch(3)))
                    .containsExactly(2, 2, 1);
            assertThat(client.count(List.of(1, 2, 3))).isEqualTo(3);
        });
    }

    @Test
    void withNoLimitItIsASeries() {
        with(SIZES).run(context -> assertThat(planIn(context).settings().mode()).isEqualTo(Mode.SERIES));
    }

    @Test
    void everyAttributeCanBeGiven() {
        with(
                        "pointcut=execution(* " + CLIENT + ".count(..))",
                        "mode=parallel",
                        "on-failure=skip",
                        "timeout=1m",
                        "slice-timeout=50s",
                        "merger=dev.fanout.Merger$Sum",
                        "transaction=detach",
                        "shared-limit=db",
                        "key=#item % 2",
                        "per-key=2")
                .withPropertyValues("fanout.limits.db.concurrency=2")
                .run(context -> {
                    assertThat(context.getBean(Client.class).count(List.of(1, -1, 3)))
                            .isEqualTo(2);
                    assertThat(planIn(context).settings())
                            .extracting("mode", "timeout", "sliceTimeout", "transaction", "keys.perKey")
                            .containsExactly(
                                    Mode.PARALLEL,
                                    Duration.ofMinutes(1),
                                    Duration.ofSeconds(50),
                                    TransactionPolicy.DETACH,
                                    2);
                    assertThat(planIn(context).settings().limiter()).isNotNull();
                });
    }

    @Test
    void misuseNamesTheProperty() {
        assertRefusal(with("pointcut=execution(* " + CLIENT + ".seizes(..))"))
                .contains("fanout.methods.vendor.pointcut", "matches no method of any bean");
        assertRefusal(with("pointcut=execution(* ")).contains("fanout.methods.vendor.pointcut", "is not valid");
        assertRefusal(with("pointcut=bean(client)")).contains("uses bean()", "target(...)");
        assertRefusal(with("limit=2")).contains("fanout.methods.vendor has no pointcut");
        assertRefusal(with(SIZES, "mode=limited")).contains("has the mode limited and no limit");
        assertRefusal(with(SIZES, "key=#item")).contains("has a key, but runs one slice at a time");
        assertRefusal(with(SIZES, "limit=2", "key=")).contains("fanout.methods.vendor.key is empty", "YAML");
        assertRefusal(with(SIZES, "merger=java.lang.String")).contains("its merger String is not a Merger");
        assertRefusal(with(SIZES, "limit=0"))
                .contains("Cannot apply fanout.methods.vendor to Client.sizes(", "on bean 'client': its limit is '0'");
        assertRefusal(with("pointcut=within(" + CLIENT + ")")).contains("Client.count(", "or narrow the pointcut");
        assertRefusal(with(SIZES).withPropertyValues("fanout.methods.other." + SIZES))
                .contains("it also has fanout.methods.");
    }

    @Test
    void anIdeIsToldOfTheProperties() throws IOException {
        String library = FanOut.class.getResource("FanOut.class").toString().replace("dev/fanout/FanOut.class", "");
        try (InputStream metadata = URI.create(library + "META-INF/spring-configuration-metadata.json")
                .toURL()
                .openStream()) {
            assertThat(new String(metadata.readAllBytes(), StandardCharsets.UTF_8))
                    .containsSubsequence("\"fanout.methods\"", "dev.fanout.autoconfigure.MethodProperties>");
        }
    }

    private static MethodPlan planIn(ApplicationContext context) {
        return context.getBean(MethodPlans.class).all().get(0);
    }

    static class Client {
        public List<Integer> sizes(List<Integer> items, CountDownLatch atOnce) {
            Latches.meet(atOnce);
            return List.of(items.size());
        }

        public int count(List<Integer> items) {
            if (items.contains(-1)) {
                throw new IllegalArgumentException("negative");
            }
            return items.size();
        }
    }
}
