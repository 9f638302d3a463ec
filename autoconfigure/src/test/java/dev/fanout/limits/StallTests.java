package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.testing.App;
import dev.fanout.testing.Latches;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Eight slices hold the eight permits, and each waits for a call on the same limit that another thread makes. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StallTests {

    @RegisterExtension
    final App app = new App(
            Map.of("fanout.limits.a.concurrency", 8, "fanout.limits.a.stall-timeout", "200ms"),
            Downstream.class,
            Elsewhere.class);

    @EnableAsync
    static class Elsewhere {

        @Async
        public <T> CompletableFuture<T> run(Supplier<T> call) {
            return CompletableFuture.completedFuture(call.get());
        }
    }

    @Test
    void aNestedCallThroughAsyncFailsAndNamesTheCause() {
        assertStalls(() -> app.bean(Elsewhere.class).run(this::nestedCall).join());
    }

    @Test
    void aNestedCallThroughThenComposeFailsAndNamesTheCause() {
        assertStalls(() -> {
            CompletableFuture<Void> response = new CompletableFuture<>();
            CompletableFuture<?> nested =
                    response.thenCompose(done -> onLimit().mapAsync(upTo(2), CompletableFuture::completedFuture));
            inBackground(() -> response.complete(null)).join();
            nested.join();
        });
    }

    @Test
    void aNestedCallThroughSubscribeOnFailsAndNamesTheCause() {
        assertStalls(() -> Mono.fromCallable(this::nestedCall)
                .subscribeOn(Schedulers.boundedElastic())
                .block());
    }

    @Test
    @Tag("slow")
    void aClusterLimitStallsThoughEachInstanceHoldsOnlyAPart() {
        String[] properties = {"a.concurrency=2", "a.stall-timeout=200ms"};
        CountDownLatch bothHeld = new CountDownLatch(2);
        try (RedisServer redis = new RedisServer();
                RedisClient client = RedisClient.Library.SPRING_DATA.connect(redis.port);
                Instance one = new Instance(client.bean(), properties);
                Instance other = new Instance(client.bean(), properties)) {
            List<CompletableFuture<Throwable>> endings = Stream.of(one, other)
                    .map(instance ->
                            inBackground(() -> catchThrowable(() -> instance.downstream.series(upTo(1), item -> {
                                Latches.meet(bothHeld);
                                inBackground(() -> instance.on("a").map(upTo(1), nested -> nested))
                                        .join();
                            }))))
                    .toList();

            assertThat(endings.stream().map(CompletableFuture::join).filter(Objects::nonNull))
                    .isNotEmpty()
                    .allSatisfy(failure -> assertThat(failure).hasMessageContaining("fanout.limits.a.stall-timeout"));
        }
    }

    private void assertStalls(Runnable nestAndWait) {
        assertThat(callWith(7, nestAndWait)).hasSize(7);

        assertThatThrownBy(() -> callWith(8, nestAndWait)).satisfies(failure -> {
            assertThat(NestedExceptionUtils.getMostSpecificCause(failure)).isInstanceOf(FanOutException.class);
            assertThat(failure).hasMessageContainingAll("'a'", "another thread", "fanout.limits.a.stall-timeout");
        });
    }

    private List<Integer> callWith(int slices, Runnable nestAndWait) {
        CountDownLatch allHeld = new CountDownLatch(slices);
        return app.bean(Downstream.class).parallel(upTo(slices), item -> {
            Latches.meet(allHeld);
            nestAndWait.run();
        });
    }

    private List<Integer> nestedCall() {
        return onLimit().map(upTo(2), item -> item);
    }

    private Plan onLimit() {
        return app.bean(FanOut.class).parallel().sharedLimit("a");
    }
}
