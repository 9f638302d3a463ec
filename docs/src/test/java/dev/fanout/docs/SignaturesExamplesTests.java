package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Previous;
import dev.fanout.Series;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;

@Timeout(60)
class SignaturesExamplesTests {

    private static void withShop(Consumer<Shop> test) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
                .withBean(Shop.class)
                .run(context -> test.accept(context.getBean(Shop.class)));
    }

    @Test
    void resultsComeInInputOrder() {
        withShop(shop -> assertThat(shop.prices(List.of("bread", "tea")))
                .containsExactly(BigDecimal.valueOf(5), BigDecimal.valueOf(3)));
    }

    @Test
    void aBatchEndsBeforeItIsTooHeavy() {
        withShop(shop -> assertThat(shop.translate(List.of("a".repeat(5_000), "b".repeat(3_000), "c")))
                .containsExactly("one of 2", "one of 2", "one of 1"));
    }

    @Test
    void markedParametersAreCutInStep() {
        withShop(shop -> assertThat(shop.labels(List.of("tea", "jam"), new int[] {2, 1}, Set.of("jam")))
                .containsExactly("2 x tea", "1 x jam (sale)"));
    }

    @Test
    void repeatsAreCountedTogether() {
        withShop(shop -> assertThat(shop.count(List.of("a", "b", "a"))).isEqualTo(Map.of("a", 2L, "b", 1L)));
    }

    @Test
    void countsAreSummed() {
        withShop(shop -> assertThat(
                        shop.archive(LongStream.range(0, 2_500).boxed().toList()))
                .isEqualTo(2_500));
    }

    @Test
    void aMergerBeanCombinesItsType() {
        withShop(shop -> assertThat(shop.total(List.of("tea", "bread"))).isEqualTo(BigDecimal.valueOf(8)));
    }

    @Test
    void eachStepGetsTheOneBefore() {
        withShop(shop -> assertThat(shop.balanceAfter(List.of(-30L, 5L), 100)).isEqualTo(75));
    }

    @Test
    void aStreamOfResultsIsReadOnlyAsFarAsNeeded() {
        withShop(shop -> assertThat(firstOverFive(shop, Stream.iterate("a", sku -> sku + "a")))
                .contains(BigDecimal.valueOf(6)));
    }

    private static Optional<BigDecimal> firstOverFive(Shop shop, Stream<String> skus) {
        try (Stream<BigDecimal> prices = shop.prices(skus)) {
            return prices.filter(price -> price.intValue() > 5).findFirst();
        }
    }

    static class Database {

        int archive(List<Long> ids) {
            return ids.size();
        }
    }

    static class Shop {

        private final Database database = new Database();

        private BigDecimal priceOf(String sku) {
            return BigDecimal.valueOf(sku.length());
        }

        @Limited(8)
        public List<BigDecimal> prices(List<String> skus) {
            return skus.stream().map(this::priceOf).toList();
        }

        @Limited(value = 4, batchSize = 100, weight = "#item.length()", batchWeight = 8_000)
        public List<String> translate(List<String> texts) {
            return texts.stream().map(text -> "one of " + texts.size()).toList();
        }

        @Limited(4)
        public List<String> labels(@Items List<String> skus, @Items int[] amounts, Set<String> onSale) {
            return IntStream.range(0, skus.size())
                    .mapToObj(i -> amounts[i] + " x " + skus.get(i) + (onSale.contains(skus.get(i)) ? " (sale)" : ""))
                    .toList();
        }

        @Parallel // [a, b, a] runs as [a, a] and [b]
        public Map<String, Long> count(List<String> words) {
            return words.stream().collect(Collectors.groupingBy(word -> word, Collectors.counting()));
        }

        @Series(batchSize = 1000, merger = Merger.Sum.class)
        public int archive(List<Long> ids) {
            return database.archive(ids);
        }

        @Bean
        static Merger<BigDecimal> totals() {
            return BigDecimal::add;
        }

        @Limited(8)
        public BigDecimal total(List<String> skus) {
            return skus.stream().map(this::priceOf).reduce(BigDecimal.ZERO, BigDecimal::add);
        }

        @Series
        public long balanceAfter(List<Long> payments, @Previous long balance) {
            return balance + payments.stream().mapToLong(Long::longValue).sum();
        }

        @Limited(8)
        public Stream<BigDecimal> prices(Stream<String> skus) {
            return skus.map(this::priceOf);
        }
    }
}
