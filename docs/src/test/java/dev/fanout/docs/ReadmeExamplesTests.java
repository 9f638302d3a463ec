package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.stereotype.Service;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ReadmeExamplesTests {

    @Test
    void quotesAreFetchedEightAtATimeAndReturnedInOrder() {
        Phaser eightAtOnce = new Phaser(8);
        PriceClient client = (sku, currency) -> {
            eightAtOnce.arriveAndAwaitAdvance();
            return new Quote(sku, currency);
        };
        List<String> skus = IntStream.range(0, 24).mapToObj(n -> "sku-" + n).toList();
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
                .withBean(PriceClient.class, () -> client)
                .withBean(PriceService.class)
                .run(context -> assertThat(context.getBean(PriceService.class).quotes(skus, "EUR"))
                        .isEqualTo(
                                skus.stream().map(sku -> new Quote(sku, "EUR")).toList()));
    }
}

record Quote(String sku, String currency) {}

interface PriceClient {
    Quote quote(String sku, String currency);
}

@Service
class PriceService {
    private final PriceClient client;

    PriceService(PriceClient client) {
        this.client = client;
    }

    @Limited(8) // one call per sku, eight at a time, results in the order of skus
    public List<Quote> quotes(List<String> skus, String currency) {
        return skus.stream().map(sku -> client.quote(sku, currency)).toList();
    }
}
