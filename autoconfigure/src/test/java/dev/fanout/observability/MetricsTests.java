package dev.fanout.observability;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MetricsTests {

    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final CountDownLatch release = new CountDownLatch(1);

    private void run(Consumer<FanOut> test) {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        Observed.runner()
                .withPropertyValues("fanout.executor.max-threads=2", "fanout.limits.pricing.concurrency=1")
                .withBean(MeterRegistry.class, () -> meters)
                .withBean(ObservationRegistry.class, () -> observations)
                .run(context -> {
                    try {
                        test.accept(context.getBean(FanOut.class));
                    } finally {
                        release.countDown();
                    }
                    Apps.assertIdle(context);
                });
    }

    private double slices(String state) {
        return meters.get("fanout.slices").tag("state", state).counter().count();
    }

    private long calls(String outcome, String error) {
        return meters.get("fanout.call")
                .tags("class", FanOut.class.getName(), "outcome", outcome, "error", error)
                .timer()
                .count();
    }

    private double gauge(String name) {
        return meters.get(name).gauge().value();
    }

    @Test
    void slicesAreCountedAsTheCallGoes() {
        run(fanOut -> {
            assertThat(fanOut.limited(1).map(List.of(0, 1, 2), item -> slices("succeeded")))
                    .containsExactly(0.0, 1.0, 2.0);
            assertThat(slices("succeeded")).isEqualTo(3);
            assertThat(calls("success", "none")).isOne();
        });
    }

    @Test
    void aLongRunOfQuickSlicesIsNeverFarBehindAndExactAtItsEnd() {
        List<Integer> items = upTo(200_003);
        run(fanOut -> {
            fanOut.limited(1).forEach(items, item -> {
                if (item % 1_001 == 0) {
                    assertThat(slices("succeeded")).isBetween(item - 63.0, (double) item);
                }
            });
            fanOut.limited(2).forEach(items, item -> {});
            assertThat(slices("succeeded")).isEqualTo(2 * 200_003);
        });
    }

    @Test
    void callsThatNestOnOneThreadAreCountedApart() {
        List<Integer> items = upTo(5_000);
        run(fanOut -> fanOut.series().forEach(items, item -> fanOut.series().map(List.of(1, 2), inner -> inner)));
        assertThat(Stream.of("forEach", "map")
                        .map(method -> meters.get("fanout.slices")
                                .tags("method", method, "state", "succeeded")
                                .counter()
                                .count()))
                .containsExactly(5_000.0, 10_000.0);
    }

    @Test
    void aFailureCountsFailedCancelledAndUnstartedSlices() {
        CountDownLatch both = new CountDownLatch(2);
        run(fanOut -> {
            assertThatThrownBy(() -> fanOut.limited(2)
                            .onFailure(FailurePolicy.CANCEL)
                            .forEach(List.of(0, 1, 2, 3, 4), item -> {
                                Latches.meet(both);
                                if (item == 0) {
                                    throw new ArithmeticException();
                                }
                                release.await();
                            }))
                    .isInstanceOf(ArithmeticException.class);
            assertThat(Stream.of("succeeded", "failed", "cancelled", "abandoned", "not_started")
                            .map(this::slices))
                    .containsExactly(0.0, 1.0, 1.0, 0.0, 3.0);
            assertThat(calls("failure", "ArithmeticException")).isOne();
        });
    }

    @Test
    void aTimeoutCountsAbandonedSlices() {
        run(fanOut -> {
            assertThatThrownBy(() -> fanOut.limited(1)
                            .timeout(Duration.ofSeconds(1))
                            .forEach(List.of(0, 1), item -> Latches.awaitIgnoringInterrupts(release)))
                    .isInstanceOf(FanOutTimeoutException.class);
            assertThat(slices("abandoned")).isOne();
            assertThat(slices("not_started")).isOne();
            assertThat(calls("timeout", "FanOutTimeoutException")).isOne();
        });
    }

    @Test
    void aStreamThatIsClosedEarlyIsNoError() {
        run(fanOut -> {
            try (Stream<Integer> results = fanOut.series().stream(List.of(0, 1, 2), item -> item)) {
                assertThat(results.findFirst()).contains(0);
            }
            assertThat(calls("cancelled", "none")).isOne();
            assertThat(slices("not_started")).isEqualTo(2);
        });
    }

    @Test
    void theGaugesShowWhatRunsAndWhatWaits() {
        run(fanOut -> {
            Consumer<String> hold = limit -> {
                CompletableFuture<?> _ = (limit == null
                                ? fanOut.limited(1)
                                : fanOut.limited(1).sharedLimit(limit))
                        .mapAsync(List.of(1), item -> {
                            release.await();
                            return CompletableFuture.completedFuture(item);
                        });
            };
            hold.accept("pricing");
            hold.accept("pricing");
            hold.accept("pricing");
            Apps.eventually(() -> assertThat(gauge("fanout.limit.waiting")).isEqualTo(2));
            hold.accept(null);
            hold.accept(null);
            Apps.eventually(() -> {
                assertThat(gauge("fanout.limit.active")).isOne();
                assertThat(gauge("fanout.executor.active")).isEqualTo(2);
                assertThat(gauge("fanout.executor.waiting")).isOne();
            });
            release.countDown();
            Apps.eventually(() -> assertThat(
                            Stream.of("limit.active", "limit.waiting", "executor.active", "executor.waiting")
                                    .map(name -> gauge("fanout." + name)))
                    .containsOnly(0.0));
        });
    }

    @Test
    void neitherItemsNorLambdasNorLimitsAddMeters() {
        run(fanOut -> {
            fanOut.limited(1).map(List.of("first"), item -> item);
            int before = meters.getMeters().size();
            IntStream.range(2, 50)
                    .forEach(limit -> fanOut.limited(limit).map(List.of("item " + limit), String::length));
            assertThat(meters.getMeters()).hasSize(before);
        });
    }

    @Test
    void aRegistryThatThrowsDoesNotAffectACall() {
        meters.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                if (id.getTag("method") != null) {
                    throw new Quiet();
                }
                return id;
            }
        });
        run(fanOut ->
                assertThat(fanOut.limited(2).map(List.of(1, 2), item -> item)).containsExactly(1, 2));
    }
}
