package dev.fanout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Timeout(30)
class FirstCallTests {

    @Test
    void everyKindOfResultComesBackInOrder() {
        List<Integer> items = IntStream.range(0, 5_000).boxed().toList();
        List<Integer> doubled = twice(items);
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
                .withPropertyValues("fanout.limits.db.concurrency=3")
                .withBean(Doubler.class)
                .run(context -> {
                    Doubler doubler = context.getBean(Doubler.class);
                    assertThat(doubler.series(items)).isEqualTo(doubled);
                    assertThat(doubler.shared(items)).isEqualTo(doubled);
                    assertThat(doubler.future(items).join()).isEqualTo(doubled);
                    assertThat(doubler.stream(items.stream()).toList()).isEqualTo(doubled);
                    assertThat(doubler.mono(items).block()).isEqualTo(doubled);
                    assertThat(doubler.flux(items).collectList().block()).isEqualTo(doubled);
                    assertThat(context.getBean(FanOut.class).limited(4).map(items, n -> n * 2))
                            .isEqualTo(doubled);
                });
    }

    private static List<Integer> twice(List<Integer> items) {
        return items.stream().map(n -> n * 2).toList();
    }

    static class Doubler {

        @Series
        List<Integer> series(List<Integer> items) {
            return twice(items);
        }

        @Parallel(sharedLimit = "db", key = "#item % 7")
        List<Integer> shared(List<Integer> items) {
            return twice(items);
        }

        @Limited(8)
        CompletableFuture<List<Integer>> future(List<Integer> items) {
            return CompletableFuture.completedFuture(items).thenApplyAsync(FirstCallTests::twice);
        }

        @Limited(value = 8, batchSize = 3)
        Stream<Integer> stream(Stream<Integer> items) {
            return items.map(n -> n * 2);
        }

        @Limited(8)
        Mono<List<Integer>> mono(List<Integer> items) {
            return Mono.just(twice(items));
        }

        @Limited(8)
        Flux<Integer> flux(List<Integer> items) {
            return Flux.fromIterable(twice(items));
        }
    }
}
