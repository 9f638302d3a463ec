package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fanout.FailurePolicy;
import dev.fanout.Limited;
import dev.fanout.Series;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.LazyInput;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.SliceReader;
import dev.fanout.internal.slice.Slices;
import dev.fanout.testing.App;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
@SuppressWarnings("UnnecessaryMethodReference") // An Iterable that is no Collection is read lazily.
class WeightTests {

    @RegisterExtension
    static final App app = new App(Batches.class);

    private final Batches batches = app.bean(Batches.class);

    @Test
    void aSliceEndsAtItsSizeOrBeforeItsWeightAndAHeavierItemGoesAlone() {
        List<Number> items = List.of(4, 6, 0.5, 11, 0, 1, 1, 1, 9.5, 0.5, 10);
        List<String> expected = List.of("[4, 6]", "[0.5]", "[11]", "[0, 1, 1]", "[1]", "[9.5, 0.5]", "[10]");

        assertThat(batches.cut(items)).isEqualTo(expected);
        assertThat(batches.cut(items::iterator)).isEqualTo(expected);
    }

    /** No packing, even one that reorders the items, needs fewer requests than the total weight over the most. */
    @Test
    void unevenItemsTakeWithinTwoPercentOfTheFewestRequests() {
        Random random = new Random(1);
        List<Integer> tokens = Stream.generate(() ->
                        (int) Math.min(8_192, 1 + Math.exp(6 + 1.2 * random.nextGaussian())))
                .limit(100_000)
                .toList();
        long total = tokens.stream().mapToLong(each -> each).sum();
        double fewest = Math.ceil(total / 300_000.0);

        List<Long> requests = batches.embed(tokens);

        assertThat(requests).allMatch(weight -> weight <= 300_000).hasSizeLessThanOrEqualTo((int) (1.02 * fewest));
        assertThat(requests.stream().mapToLong(each -> each).sum()).isEqualTo(total);
        assertThat(batches.embed(tokens::iterator)).isEqualTo(requests);
    }

    @Test
    void repeatsStayTogetherAndAddTheirWeight() {
        assertThat(batches.count(List.of(4, 3, 4, 2, 4, 5)))
                .containsExactly(Map.entry(4, "[4, 4, 4]"), Map.entry(3, "[3, 2, 5]"));
    }

    @Test
    void aBadWeightFailsTheCallUnderEveryPolicy() {
        List<Object> ran = new ArrayList<>();
        for (Object bad : Arrays.asList(-1, Double.NaN, Double.POSITIVE_INFINITY, null, "secret")) {
            List<Object> items = Arrays.asList(6, 6, bad);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> batches.skip(items, ran::addAll))
                    .withMessageContainingAll("position 2", "Batches.skip", "at least 0")
                    .withMessageNotContaining("secret");
            assertThat(ran).isEmpty();

            assertThatIllegalArgumentException().isThrownBy(() -> batches.skip(items::iterator, ran::addAll));
            assertThat(ran).containsExactly(6, 6);
            ran.clear();
        }
    }

    @Test
    void eachItemIsWeighedOnceAndASliceKnowsItsWeight() {
        AtomicInteger weighings = new AtomicInteger();
        Batching batching = new Batching(
                9,
                item -> {
                    weighings.incrementAndGet();
                    return item;
                },
                5,
                "test");
        Object[] items = {2, 2.5, 2, 7};
        List<Double> lazy = new ArrayList<>();
        SliceReader reader = new SliceReader(new LazyInput(List.of(items), batching, Packer.LIST, false));

        Slices eager = Slices.of(new PackedColumn(items, Packer.LIST), batching);
        while (reader.read(() -> false, slice -> lazy.add(slice.weight(0)))) {}

        assertThat(lazy).containsExactly(4.5, 2.0, 7.0);
        assertThat(Stream.of(0, 1, 2).map(eager::weight)).isEqualTo(lazy);
        assertThat(weighings).hasValue(8);
        assertThat(Slices.withoutRepeats(new PackedColumn(items, Packer.LIST), batching)
                        .weight(1))
                .isEqualTo(7);
    }

    static class Batches {

        @Limited(value = 2, batchSize = 3, weight = "#item", batchWeight = 10)
        List<String> cut(Iterable<Number> items) {
            return List.of(items.toString());
        }

        @Limited(value = 2, weight = "#item", batchWeight = 300_000)
        List<Long> embed(Iterable<Integer> tokens) {
            long sum = 0;
            for (int each : tokens) {
                sum += each;
            }
            return List.of(sum);
        }

        @Series(weight = "#item", batchWeight = 10)
        Map<Integer, String> count(List<Integer> items) {
            return Map.of(items.get(0), items.toString());
        }

        @Series(weight = "#item", batchWeight = 10, onFailure = FailurePolicy.SKIP)
        void skip(Iterable<Object> items, Consumer<List<Object>> body) {
            body.accept((List<Object>) items);
        }
    }
}
