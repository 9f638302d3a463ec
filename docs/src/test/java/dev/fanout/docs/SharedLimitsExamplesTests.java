package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharedLimitsExamplesTests {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
            .withPropertyValues("fanout.limits.pricing.concurrency=20", "fanout.limits.pricing.rate=100/s");

    interface Client {
        String quote(String sku);
    }

    static class Prices {
        private final Client client;

        Prices(Client client) {
            this.client = client;
        }

        @Limited(value = 8, sharedLimit = "pricing")
        public List<String> quotes(List<String> skus) {
            return skus.stream().map(client::quote).toList();
        }
    }

    public record Event(String accountId, int number) {}

    interface Ledger {
        void post(Event event);
    }

    static class Accounts {
        private final Ledger ledger;

        Accounts(Ledger ledger) {
            this.ledger = ledger;
        }

        @Limited(value = 16, key = "#item.accountId")
        public void apply(List<Event> events) {
            events.forEach(ledger::post);
        }
    }

    @Test
    void methodsAndPlansCountTowardsOneLimit() {
        runner.withBean(Client.class, () -> sku -> "quote for " + sku)
                .withBean(Prices.class)
                .run(context -> {
                    FanOut fanOut = context.getBean(FanOut.class);
                    Client client = context.getBean(Client.class);
                    List<String> skus = List.of("a", "b", "c", "d");
                    long begin = System.nanoTime();

                    List<String> quotes =
                            fanOut.parallel().sharedLimit("pricing").map(skus, client::quote);

                    assertThat(context.getBean(Prices.class).quotes(skus)).isEqualTo(quotes);
                    assertThat(Duration.ofNanos(System.nanoTime() - begin)).isGreaterThan(Duration.ofMillis(65));
                });
    }

    @Test
    void limitIsChangedAndPausedWhileRunning() {
        runner.run(context -> {
            SharedLimits limits = context.getBean(SharedLimits.class);
            Duration retryAfter = Duration.ofMillis(100);
            long begin = System.nanoTime();

            SharedLimit pricing = limits.get("pricing");
            pricing.pause(retryAfter); // the service answered 429
            pricing.setConcurrency(10);

            context.getBean(FanOut.class).series().sharedLimit("pricing").forEach(List.of(1), item -> {});
            assertThat(Duration.ofNanos(System.nanoTime() - begin)).isGreaterThanOrEqualTo(retryAfter);
            assertThat(pricing.concurrency()).isEqualTo(10);
        });
    }

    @Test
    void eachAccountsEventsArePostedInOrder() {
        List<Event> posted = new CopyOnWriteArrayList<>();
        List<Event> events =
                IntStream.range(0, 200).mapToObj(n -> new Event("" + n % 2, n)).toList();

        runner.withBean(Ledger.class, () -> posted::add)
                .withBean(Accounts.class)
                .run(context -> context.getBean(Accounts.class).apply(events));

        assertThat(posted.stream()
                        .filter(event -> event.accountId().equals("0"))
                        .map(Event::number))
                .hasSize(100)
                .isSorted();
    }
}
