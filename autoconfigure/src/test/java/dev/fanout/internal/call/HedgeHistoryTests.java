package dev.fanout.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HedgeHistoryTests {

    private final HedgeHistory history = new HedgeHistory();

    @Test
    void aSliceIsSlowBeyondTheTailOfRecentTimesInWhateverOrderTheyCame() {
        IntStream.range(0, 160).forEach(slice -> history.sliceSucceeded(slice < 10 ? 1_000 - slice : 10));

        assertThat(history.delay()).isEqualTo(Duration.ofNanos(992));
    }

    @Test
    void everyTwentyOneSlicesEarnOneHedge() {
        succeed(20);
        assertThat(history.trySpend()).isFalse();
        succeed(1);
        assertThat(history.trySpend()).isTrue();
        assertThat(history.trySpend()).isFalse();
    }

    @Test
    void whileHedgesLoseEveryTwentiethStillStarts() {
        succeed(1_000);
        IntStream.range(0, 10).forEach(_ -> history.hedgedSliceEnded(false));

        assertThat(IntStream.rangeClosed(1, 45).filter(_ -> history.trySpend())).containsExactly(20, 40);
    }

    private void succeed(int slices) {
        IntStream.range(0, slices).forEach(_ -> history.sliceSucceeded(10));
    }
}
