package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fanout.FanOut;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.support.StandaloneFanOut;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(60)
class FanOutBeanExamplesTests {

    private final Client client = new Client();

    private static ApplicationContextRunner application() {
        return new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(FanOutAutoConfiguration.class));
    }

    @Test
    void aServiceKeepsItsPlan() {
        application()
                .withBean(Client.class)
                .withBean(Prices.class)
                .run(context -> assertThat(context.getBean(Prices.class).of(List.of("tea", "bread")))
                        .containsExactly(3, 5));
    }

    static class Prices {

        private final Plan plan;
        private final Client client;

        Prices(FanOut fanOut, Client client) {
            this.plan = fanOut.limited(8).timeout(Duration.ofSeconds(30));
            this.client = client;
        }

        List<Integer> of(List<String> skus) {
            return plan.map(skus, client::price);
        }
    }

    @Test
    void checkedExceptionsKeepTheirType(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("a.txt"), "text");
        application().run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            assertThat(readAll(fanOut, List.of(file))).containsExactly("text");
            assertThatExceptionOfType(NoSuchFileException.class)
                    .isThrownBy(() -> readAll(fanOut, List.of(file, directory.resolve("missing"))));
        });
    }

    List<String> readAll(FanOut fanOut, List<Path> files) throws IOException {
        return fanOut.limited(4).map(files, Files::readString);
    }

    @Test
    void differentTasksAreZipped() {
        application().run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            String sku = "tea";

            Offer offer = fanOut.parallel().zip(() -> client.price(sku), () -> client.inStock(sku), Offer::new);

            assertThat(offer).isEqualTo(new Offer(3, true));
        });
    }

    @Test
    void settleTellsWhichItemsFailed() {
        application().run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            List<String> skus = List.of("tea", "", "jam");

            List<String> failed = fanOut.limited(8).settle(skus, client::price).stream()
                    .filter(outcome -> outcome.state() == Outcome.State.FAILED)
                    .flatMap(outcome -> outcome.items().stream())
                    .toList();

            assertThat(failed).containsExactly("");
        });
    }

    @Test
    void aSeriesOfMirrorsIsAChainOfFallbacks() {
        application().run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            List<Client> mirrors = List.of(client, new Client());

            int price = fanOut.series().first(mirrors, mirror -> mirror.price("tea"));

            assertThat(price).isEqualTo(3);
        });
    }

    @Test
    void batchesEndAtTheirWeight() {
        application().run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            List<String> texts = List.of("a".repeat(5_000), "b".repeat(5_000), "c");

            Plan translation = fanOut.limited(4).weight(String::length).batchWeight(8_000);
            List<String> translated = translation.mapBatches(texts, 100, client::translate);

            assertThat(translated).containsExactly("one of 1", "one of 2", "one of 2");
        });
    }

    @Test
    void itWorksWithoutSpring() {
        List<String> skus = List.of("tea", "bread");
        List<Integer> prices;

        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().sharedLimit("pricing", 20, "100/s").build()) {
            prices = fanOut.parallel().sharedLimit("pricing").map(skus, client::price);
        }

        assertThat(prices).containsExactly(3, 5);
    }

    record Offer(int price, boolean inStock) {}

    static class Client {

        int price(String sku) {
            if (sku.isEmpty()) {
                throw new IllegalArgumentException("No such article");
            }
            return sku.length();
        }

        List<String> translate(List<String> texts) {
            return Collections.nCopies(texts.size(), "one of " + texts.size());
        }

        boolean inStock(String sku) {
            return !sku.isEmpty();
        }
    }
}
