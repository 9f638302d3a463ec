package dev.fanout.docs;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.fanout.Limited;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.support.StandaloneFanOut;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(60)
class TestingExamplesTests {

    private final Warehouse warehouse = mock();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class))
            .withBean(Warehouse.class, () -> warehouse)
            .withBean(Stock.class);

    @Test
    void slicingDoesNotChangeTheAnswer() {
        when(warehouse.count(any())).then(call -> call.<String>getArgument(0).length());
        List<String> skus = List.of("bolt", "nut", "washer", "nut");

        List<Integer> whole = new Stock(warehouse).levels(skus);

        runner.run(
                context -> assertThat(context.getBean(Stock.class).levels(skus)).isEqualTo(whole));
    }

    @Test
    void threeRequestsRunAtOnce() {
        CyclicBarrier three = new CyclicBarrier(3);
        when(warehouse.count(any())).then(call -> three.await(10, SECONDS));

        runner.run(context -> assertThat(context.getBean(Stock.class).levels(List.of("a", "b", "c")))
                .hasSize(3));
    }

    @Test
    void sequentialSlicesRunOnTheTestsThread() {
        List<Thread> threads = new ArrayList<>();
        when(warehouse.count(any())).then(call -> {
            threads.add(Thread.currentThread());
            return 0;
        });

        runner.withPropertyValues("fanout.sequential=true")
                .run(context -> context.getBean(Stock.class).levels(List.of("a", "b")));

        assertThat(threads).containsExactly(Thread.currentThread(), Thread.currentThread());
    }

    @Test
    void aStandaloneInstanceNeedsNoContext() {
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().sequential(true).build()) {
            assertThat(fanOut.limited(8).map(List.of("bolt", "nut"), String::length))
                    .containsExactly(4, 3);
        }
    }

    interface Warehouse {
        int count(String sku);
    }

    static class Stock {
        private final Warehouse warehouse;

        Stock(Warehouse warehouse) {
            this.warehouse = warehouse;
        }

        @Limited(3)
        public List<Integer> levels(List<String> skus) {
            return skus.stream().map(warehouse::count).toList();
        }
    }
}
