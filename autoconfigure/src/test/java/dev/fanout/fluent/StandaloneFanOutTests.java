package dev.fanout.fluent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class StandaloneFanOutTests extends Operations {

    private final StandaloneFanOut shared =
            StandaloneFanOut.builder().sharedLimit("two", 2).build();

    @AfterEach
    void close() {
        shared.close();
    }

    @Override
    FanOut fanOut() {
        return shared;
    }

    @Test
    void itsThreadsAreNamedBoundedAndEndWhenItIsClosed() {
        StandaloneFanOut fanOut = StandaloneFanOut.builder()
                .maxThreads(2)
                .threadNamePrefix("own-")
                .build();
        List<Thread> threads = fanOut.parallel().map(Collections.nCopies(50, 0), n -> Thread.currentThread());

        fanOut.close();

        assertThat(Set.copyOf(threads))
                .hasSizeBetween(1, 2)
                .allMatch(thread -> thread.getName().startsWith("own-"));
        Apps.eventually(() -> assertThat(threads).noneMatch(Thread::isAlive));
        assertThat(fanOut.parallel().map(List.of(1), n -> Thread.currentThread()))
                .containsExactly(Thread.currentThread());
    }

    @Test
    void sequentialKeepsEverythingOnTheCallersThread() {
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().sequential(true).build()) {
            assertThat(fanOut.parallel().map(List.of(1, 2), n -> Thread.currentThread()))
                    .containsOnly(Thread.currentThread());
        }
    }

    @Test
    void theMdcReachesTheSlices() {
        try (var _ = MDC.putCloseable("order", "42")) {
            assertThat(shared.parallel().map(List.of("order"), MDC::get)).containsExactly("42");
        }
    }

    @Test
    void itHasTheListenersAndLimitsThatItWasGiven() {
        Queue<String> calls = new ConcurrentLinkedQueue<>();
        FanOutListener listener = new FanOutListener() {
            @Override
            public void callStarted(FanOutCall call) {
                calls.add(call.mode() + " " + call.methodName() + " to " + call.limit());
            }
        };
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder()
                .listener(listener)
                .sharedLimit("paced", "1000/s")
                .sharedLimit("both", 3, "1000/s")
                .build()) {
            assertThat(fanOut.limited(2).sharedLimit("paced").map(List.of(1, 2), n -> n))
                    .containsExactly(1, 2);

            fanOut.parallel().forEach(List.of(1), n -> {});

            assertThat(calls).containsExactly("Limited map to 2", "Parallel forEach to 256");
            assertThat(fanOut.sharedLimits().get("paced").concurrency()).isEqualTo(Integer.MAX_VALUE);
            assertThat(fanOut.sharedLimits().get("both").concurrency()).isEqualTo(3);
        }
    }

    @Test
    void theBuilderRefusesBadSettings() {
        StandaloneFanOut.Builder builder = StandaloneFanOut.builder();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.maxThreads(0))
                .withMessageContaining("maxThreads");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.keepAlive(Duration.ofSeconds(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.sharedLimit("db", 0));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.sharedLimit("db", "fast"));
    }
}
