package dev.fanout.shapes;

import static dev.fanout.FailurePolicy.SKIP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.entry;

import dev.fanout.FanOutException;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.testing.App;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

@Timeout(60)
class MergerTests {

    @RegisterExtension
    static final App app = new App(Merging.class, Mergers.class);

    private final Merging merging = app.bean(Merging.class);

    @Test
    void aMergerIsAppliedInInputOrderWhateverFinishesFirst() {
        CountDownLatch lastDone = new CountDownLatch(1);

        String merged = merging.text(List.of("a", "b", "c"), word -> {
            if (word.equals("c")) {
                lastDone.countDown();
            }
            Latches.await(lastDone);
            return word;
        });

        assertThat(merged).isEqualTo("((a b) c)");
    }

    @Test
    void aMergerSeesNeitherNullsNorALoneResult() {
        assertThat(merging.text(List.of("", "a", "", "b"), word -> word.isEmpty() ? null : word))
                .isEqualTo("(a b)");
        assertThat(merging.text(List.of("a"), word -> word)).isEqualTo("a");
        assertThat(merging.text(List.of("a", "b"), word -> null)).isNull();
    }

    @Test
    void whatAMergerThrowsReachesTheCallerEvenUnderSkip() {
        assertThatExceptionOfType(Boom.class).isThrownBy(() -> merging.text(List.of("a", "throw"), word -> word));
    }

    @Test
    void aMergerThatReturnsNullCannotSilentlyDropResults() {
        assertThatIllegalStateException()
                .isThrownBy(() -> merging.text(List.of("a", "null", "c"), word -> word))
                .withMessageContainingAll("merger of Merging.text", "returned null");
    }

    @Test
    void aNamedMergerIsTheBeanOfThatTypeIfThereIsOne() {
        assertThat(merging.path(List.of("a", "b")).toString()).isEqualTo("a/b");
    }

    @Test
    void aTypeWithNoJoinOfItsOwnTakesTheMergerBeanOfThatType() {
        assertThat(merging.total(List.of(1, 2, 3))).isEqualTo(BigDecimal.valueOf(6));
        assertThat(merging.largest(List.of(1, 3, 2))).contains(3);
        assertThat(merging.allPositive(List.of(1, -1, 2))).isFalse();
        assertThat(merging.futureTotal(List.of(1, 2)).join()).isEqualTo(BigDecimal.valueOf(3));
    }

    @Test
    void aMergerBeanDoesNotTakeOverAList() {
        assertThat(merging.list(List.of(1, 2))).containsExactly(1, 2);
    }

    @Test
    void sumAddsIntsAndLongs() {
        assertThat(merging.ints(List.of(1, 2, 3))).isEqualTo(6);
        assertThat(merging.longs(List.of(Integer.MAX_VALUE, 1)).block()).isEqualTo(1L << 31);
    }

    @Test
    void groupingBySomethingElseWorksWithAMerger() {
        assertThat(merging.byLength(List.of("a", "bb", "c", "a")))
                .containsOnly(entry(1, List.of("a", "c", "a")), entry(2, List.of("bb")));
    }

    @Test
    void withEverySliceSkippedTheResultIsTheTypesNothing() {
        assertThat(merging.ints(List.of(-1, -1))).isZero();
        assertThat(merging.longs(List.of(-1)).block()).isZero();
        assertThat(merging.largest(List.of(-1))).isEmpty();
        assertThat(merging.byLength(List.of(""))).isEmpty();
        assertThat(merging.total(List.of(-1))).isNull();
        assertThatExceptionOfType(FanOutException.class)
                .isThrownBy(() -> merging.allPositive(List.of(0)))
                .withMessageContainingAll("Merging.allPositive", "no boolean to return");
    }

    static class Brackets implements Merger<String> {

        @Override
        public String merge(String earlier, String later) {
            if (later.equals("throw")) {
                throw new Boom("merging");
            }
            return later.equals("null") ? null : "(" + earlier + " " + later + ")";
        }
    }

    record Separated(String separator) implements Merger<CharSequence> {

        @Override
        public CharSequence merge(CharSequence earlier, CharSequence later) {
            return earlier + separator + later;
        }
    }

    static class Groups<K, V> implements Merger<Map<K, List<V>>> {

        @Override
        public Map<K, List<V>> merge(Map<K, List<V>> earlier, Map<K, List<V>> later) {
            Map<K, List<V>> merged = new HashMap<>(earlier);
            later.forEach((key, values) -> merged.merge(
                    key, values, (a, b) -> Stream.concat(a.stream(), b.stream()).toList()));
            return merged;
        }
    }

    static class Mergers {

        @Bean
        Separated separated() {
            return new Separated("/");
        }

        @Bean
        Merger<BigDecimal> totals() {
            return BigDecimal::add;
        }

        @Bean
        Merger<Boolean> both() {
            return Boolean::logicalAnd;
        }

        @Bean
        Merger<Optional<Integer>> largest() {
            return (a, b) -> Optional.of(Math.max(a.orElseThrow(), b.orElseThrow()));
        }

        @Bean
        Merger<Optional<String>> ofAnotherOptional() {
            return (a, b) -> a;
        }

        @Bean
        Merger<List<Integer>> ofLists() {
            return (a, b) -> a;
        }
    }

    static class Merging {

        @Parallel(merger = Brackets.class, onFailure = SKIP)
        String text(List<String> words, UnaryOperator<String> body) {
            return body.apply(words.get(0));
        }

        @Parallel(merger = Separated.class)
        CharSequence path(List<String> parts) {
            return parts.get(0);
        }

        @Parallel(onFailure = SKIP)
        BigDecimal total(List<Integer> amounts) {
            return BigDecimal.valueOf(Boom.at(amounts.get(0), -1));
        }

        @Parallel
        CompletableFuture<BigDecimal> futureTotal(List<Integer> amounts) {
            return CompletableFuture.completedFuture(BigDecimal.valueOf(amounts.get(0)));
        }

        @Parallel(onFailure = SKIP)
        Optional<Integer> largest(List<Integer> numbers) {
            return Optional.of(Boom.at(numbers.get(0), -1));
        }

        @Parallel(onFailure = SKIP)
        boolean allPositive(List<Integer> numbers) {
            return Boom.at(numbers.get(0), 0) > 0;
        }

        @Parallel
        List<Integer> list(List<Integer> numbers) {
            return numbers;
        }

        @Parallel(merger = Merger.Sum.class, onFailure = SKIP)
        int ints(List<Integer> numbers) {
            return Boom.at(numbers.get(0), -1);
        }

        @Parallel(merger = Merger.Sum.class, onFailure = SKIP)
        Mono<Long> longs(List<Integer> numbers) {
            return Mono.just((long) Boom.at(numbers.get(0), -1));
        }

        @Parallel(merger = Groups.class, onFailure = SKIP)
        Map<Integer, List<String>> byLength(List<String> words) {
            return words.stream().collect(Collectors.groupingBy(word -> Boom.at(word.length(), 0)));
        }
    }
}
