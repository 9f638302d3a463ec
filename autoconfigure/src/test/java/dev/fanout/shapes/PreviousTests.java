package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.entry;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Previous;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Boom;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Timeout(60)
class PreviousTests {

    @RegisterExtension
    static final App app = new App(Steps.class);

    private final Steps steps = app.bean(Steps.class);

    @Test
    void eachSliceGetsTheResultBeforeItAndTheLastIsReturned() {
        assertThat(steps.append(List.of(1, 2, 3), ">")).isEqualTo(">[1, 2][3]");
        assertThat(steps.append(List.of(1), null)).isEqualTo("null[1]");
        assertThat(steps.append(List.of(), ">")).isEqualTo(">[]");
    }

    @Test
    void aPreviousCollectionIsNeitherSplitNorJoined() {
        assertThat(steps.prepend(List.of(8, 9), List.of(1, 2))).containsExactly(2, 1, 8, 9);
    }

    @Test
    void aGenericArrayCanBePassedOn() {
        assertThat(steps.shift(List.of("a", "b"), new String[2])).containsExactly("a", "b");
    }

    @Test
    void repeatsStayApartEvenThoughTheResultIsAMap() {
        assertThat(steps.positions(List.of("a", "b", "a"), Map.of()))
                .containsOnly(entry(0, "a"), entry(1, "b"), entry(2, "a"));
    }

    @Test
    void underSkipASliceGetsTheLastResultThatSucceeded() {
        assertThat(steps.sum(Stream.of(1, 13, 2, 13), 100)).isEqualTo(103);
        assertThat(steps.sum(Stream.of(13), 100)).isEqualTo(100);
    }

    @Test
    void underCollectTheReportHasEachStepsResult() {
        FanOutException failure =
                catchThrowableOfType(FanOutException.class, () -> steps.collect(List.of(1, 13, 2), 0));

        assertThat(failure.report().outcomes()).extracting(Outcome::value).containsExactly(1, null, 3);
    }

    @Test
    void aFuturePassesOnItsValue() {
        assertThat(steps.future(List.of(1, 13, 2), ">").join()).isEqualTo(">12");
    }

    @Test
    void eachSubscriptionToAMonoStartsFromTheCallersArgument() {
        Mono<String> mono = steps.mono(List.of(1, 13, 2), ">");

        assertThat(Mono.zip(mono, mono, String::concat).block()).isEqualTo(">12>12");
    }

    static class Steps {

        @Series(batchSize = 2)
        String append(List<Integer> items, @Previous String text) {
            return text + items;
        }

        @Series(timeout = "1m")
        List<Integer> prepend(@Previous List<Integer> sofar, List<Integer> items) {
            return Stream.concat(items.stream(), sofar.stream()).toList();
        }

        @Series
        <T> T[] shift(List<T> items, @Previous T[] lastTwo) {
            lastTwo[0] = lastTwo[1];
            lastTwo[1] = items.get(0);
            return lastTwo;
        }

        @Series
        Map<Integer, String> positions(List<String> words, @Previous Map<Integer, String> sofar) {
            Map<Integer, String> next = new HashMap<>(sofar);
            words.forEach(word -> next.put(next.size(), word));
            return next;
        }

        @Series(onFailure = FailurePolicy.SKIP)
        int sum(Stream<Integer> items, @Previous int total) {
            return total + items.mapToInt(n -> Boom.at(n, 13)).sum();
        }

        @Series(onFailure = FailurePolicy.COLLECT)
        int collect(List<Integer> items, @Previous int total) {
            return total + Boom.at(items.get(0), 13);
        }

        @Series(onFailure = FailurePolicy.SKIP)
        CompletableFuture<String> future(List<Integer> items, @Previous String text) {
            return CompletableFuture.supplyAsync(() -> text + Boom.at(items.get(0), 13));
        }

        @Series(onFailure = FailurePolicy.SKIP)
        Mono<String> mono(List<Integer> items, @Previous String text) {
            return Mono.fromSupplier(() -> text + Boom.at(items.get(0), 13)).subscribeOn(Schedulers.parallel());
        }
    }
}
