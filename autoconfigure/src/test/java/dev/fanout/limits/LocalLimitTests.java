package dev.fanout.limits;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fanout.FailurePolicy;
import dev.fanout.Plan;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class LocalLimitTests extends SharedLimitContract {

    @Override
    Instance start(String... properties) {
        return new Instance(null, properties);
    }

    @Test
    void weightRateCountsItemsWhereThereIsNoWeight() {
        try (Instance app = start("a.weight-rate=1000/s");
                StandaloneFanOut alone =
                        StandaloneFanOut.builder().weightRate("a", "60000/m").build()) {
            for (Plan plan : List.of(app.on("a"), alone.parallel().sharedLimit("a"))) {
                List<Long> times = new CopyOnWriteArrayList<>();
                long begin = System.nanoTime();

                plan.mapBatches(upTo(100), 10, batch -> {
                    times.add(System.nanoTime());
                    return batch;
                });

                assertSpaced(times, begin, 10);
            }
        }
    }

    @Test
    void thousandsOfSlicesNestOnOneLimitAtOnce() {
        try (Instance app = start("a.concurrency=4000")) {
            CompletableFuture<Void> response = new CompletableFuture<>();
            CompletableFuture<List<List<Integer>>> call = app.fanOut
                    .limited(4_000)
                    .sharedLimit("a")
                    .mapAsync(upTo(4_000), parent -> app.downstream.future(upTo(2), item -> response));
            Apps.eventually(() -> assertThat(app.limit.waiting()).isEqualTo(4_000));

            response.complete(null);

            assertThat(call.join()).hasSize(4_000);
        }
    }

    @Test
    void aStandaloneAdaptiveLimitFallsOnSliceTimeouts() throws InterruptedException {
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().adaptiveLimit("a", 50).build()) {
            assertThat(fanOut.sharedLimits().get("a").concurrency()).isEqualTo(8);

            fanOut.parallel()
                    .sharedLimit("a")
                    .sliceTimeout(Duration.ofMillis(20))
                    .onFailure(FailurePolicy.SKIP)
                    .forEach(upTo(4), item -> Latches.untilInterrupted());

            Apps.eventually(() ->
                    assertThat(fanOut.sharedLimits().get("a").concurrency()).isLessThan(8));
        }
    }

    @Test
    void theStandaloneBuilderRefusesBadLimits() {
        StandaloneFanOut.Builder builder = StandaloneFanOut.builder();

        assertThatIllegalArgumentException().isThrownBy(() -> builder.adaptiveLimit("a", 0));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.weightRate("a", "-1/s"));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.stallTimeout(Duration.ZERO));
    }

    @Test
    void adaptiveLimitRisesAsSlicesSucceed() {
        try (Instance app = start("a.concurrency=100", "a.adaptive=true")) {
            int first = app.limit.concurrency();
            CountDownLatch all = new CountDownLatch(first);

            app.on("a").forEach(upTo(first), _ -> Latches.meet(all));

            assertThat(app.limit.concurrency()).isGreaterThan(first);
        }
    }
}
