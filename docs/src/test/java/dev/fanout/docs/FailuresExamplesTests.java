package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(60)
class FailuresExamplesTests {

    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
            .withBean(Mailer.class)
            .withBean(Prices.class);

    @Test
    void theReportSaysWhatToRetry() {
        app.run(context -> {
            Mailer mailer = context.getBean(Mailer.class);
            List<String> addresses = List.of("ann@example.com", "bob", "cy@example.com", "di");

            List<Object> unsent = new ArrayList<>();
            try {
                mailer.send(addresses);
            } catch (FanOutException failed) {
                for (Outcome<Object, Object> outcome : failed.report().outcomes()) {
                    if (outcome.state() == Outcome.State.FAILED) {
                        unsent.addAll(outcome.items());
                    }
                }
            }

            assertThat(unsent).containsExactly("bob", "di");
            assertThatThrownBy(() -> mailer.send(addresses))
                    .hasMessage("Mailer.send(List<String>) failed, first at index 1 (2 succeeded, 2 failed)");
        });
    }

    @Test
    void aSlowSliceIsLeftOut() {
        app.run(context -> assertThat(context.getBean(Prices.class).quotes(List.of("tea", "slow", "rice")))
                .containsExactly(3, 4));
    }

    @Test
    void aFutureThatNeverCompletesIsEndedByItsOwnTimeout() {
        app.run(context -> {
            Prices prices = context.getBean(Prices.class);
            assertThat(prices.quotesLater(List.of("tea", "rice")).join()).containsExactly(3, 4);
            assertThatThrownBy(prices.quotesLater(List.of("tea", "slow"))::join)
                    .hasCauseInstanceOf(TimeoutException.class);
        });
    }

    static class Mailer {

        private final Smtp smtp = new Smtp();

        @Limited(value = 4, onFailure = FailurePolicy.COLLECT)
        public void send(List<String> addresses) throws IOException {
            for (String address : addresses) {
                smtp.send(address);
            }
        }
    }

    static class Prices {

        private final Client client = new Client();

        @Limited(value = 8, sliceTimeout = "500ms", timeout = "10s", onFailure = FailurePolicy.SKIP)
        public List<Integer> quotes(List<String> skus) {
            return skus.stream().map(client::quote).toList();
        }

        @Limited(8)
        public CompletableFuture<List<Integer>> quotesLater(List<String> skus) {
            return client.quotesLater(skus).orTimeout(500, TimeUnit.MILLISECONDS);
        }
    }

    static class Smtp {

        void send(String address) throws IOException {
            if (!address.contains("@")) {
                throw new IOException("Not an address");
            }
        }
    }

    static class Client {

        int quote(String sku) {
            try {
                if (sku.equals("slow")) {
                    new CountDownLatch(1).await();
                }
                return sku.length();
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException(interrupted);
            }
        }

        CompletableFuture<List<Integer>> quotesLater(List<String> skus) {
            return skus.contains("slow")
                    ? new CompletableFuture<>()
                    : CompletableFuture.completedFuture(
                            skus.stream().map(this::quote).toList());
        }
    }
}
