package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.OverloadException;
import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.docs.SharedLimitsExamplesTests.Client;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OverloadExamplesTests {

    private static final List<String> SKUS =
            IntStream.range(0, 200).mapToObj(n -> "sku-" + n).toList();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
            .withPropertyValues(
                    "fanout.limits.pricing.concurrency=200",
                    "fanout.limits.pricing.adaptive=true",
                    "fanout.limits.embeddings.weight-rate=1000000/m");

    static class Prices {
        private final Client client;

        Prices(Client client) {
            this.client = client;
        }

        @Parallel(sharedLimit = "pricing", overloadRetries = 5)
        public List<String> quotes(List<String> skus) {
            return skus.stream().map(client::quote).toList();
        }

        @Limited(value = 16, hedges = 2)
        public List<String> lookUp(List<String> skus) {
            return skus.stream().map(client::quote).toList();
        }
    }

    public record Text(int tokens) {}

    interface Model {
        List<float[]> embed(List<Text> texts);
    }

    static class Embeddings {
        private final Model model;

        Embeddings(Model model) {
            this.model = model;
        }

        @Parallel(sharedLimit = "embeddings", batchSize = 2048, weight = "#item.tokens()", batchWeight = 300_000)
        public List<float[]> embed(List<Text> texts) {
            return model.embed(texts);
        }
    }

    @Test
    void refusedItemsAreTriedAgain() {
        Set<String> toRefuse = ConcurrentHashMap.newKeySet();
        toRefuse.addAll(SKUS.subList(0, 3));
        Client client = sku -> {
            if (toRefuse.remove(sku)) {
                throw new OverloadException("busy");
            }
            return sku;
        };

        runner.withBean(Client.class, () -> client).withBean(Prices.class).run(context -> {
            assertThat(context.getBean(Prices.class).quotes(SKUS.subList(0, 3))).isEqualTo(SKUS.subList(0, 3));
            assertThat(toRefuse).isEmpty();
        });
    }

    @Test
    void aSliceEndsBeforeItWouldBeTooHeavy() {
        Model sizeOfBatch =
                texts -> texts.stream().map(text -> new float[] {texts.size()}).toList();

        runner.withBean(Model.class, () -> sizeOfBatch)
                .withBean(Embeddings.class)
                .run(context -> assertThat(context.getBean(Embeddings.class)
                                .embed(List.of(new Text(100), new Text(200), new Text(299_800))))
                        .map(vector -> vector[0])
                        .containsExactly(2f, 2f, 1f));
    }

    @Test
    void aHedgeAnswersForAnAttemptThatHangs() {
        AtomicBoolean hung = new AtomicBoolean();
        Client client = sku -> {
            try {
                if (sku.equals("sku-199") && hung.compareAndSet(false, true)) {
                    new CountDownLatch(1).await();
                }
                return sku;
            } catch (InterruptedException lost) {
                throw new IllegalStateException(lost);
            }
        };

        runner.withBean(Client.class, () -> client)
                .withBean(Prices.class)
                .run(context ->
                        assertThat(context.getBean(Prices.class).lookUp(SKUS)).isEqualTo(SKUS));
    }
}
