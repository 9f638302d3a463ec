package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A window of 40 on a service whose baseline is 100 ms. */
class QueueDetectorTests {

    private static final long MILLI = 1_000_000;
    private static final int SAMPLE = 48;

    private final QueueDetector detector = new QueueDetector();
    private long now = 1_000 * MILLI;
    private double size = 40;

    @BeforeEach
    void learnTheBaseline() {
        serve(16, 100, 40);
    }

    @Test
    void aQueueCutsToWhatWasInFlightOverTheSlowdown() {
        serve(SAMPLE / 2, 200, 10);
        serve(SAMPLE / 2, 200, 30);

        assertThat(size).isCloseTo(10, within(0.01));
    }

    @Test
    void aThirdMoreLatencyIsStillNoQueue() {
        serve(SAMPLE, 131, 40);
        assertThat(size).isEqualTo(40);

        serve(SAMPLE, 132, 40);
        assertThat(size).isLessThan(31);
    }

    @Test
    void aSampleIsJudgedOnceItsStragglersCanNoLongerChangeTheMedian() {
        long sample = startSample(SAMPLE);
        now += 200 * MILLI;

        finish(SAMPLE / 2, sample, 200);
        assertThat(size).isEqualTo(40);
        finish(1, sample, 200);
        assertThat(size).isEqualTo(20);
    }

    @Test
    void aSampleWaitsForLateStartsThatMayYetBeQuick() {
        long sample = startSample(SAMPLE - 1);
        now += 200 * MILLI;
        finish(SAMPLE - 2, sample, 200);
        startSample(1);
        now += 199 * MILLI;

        finish(1, sample, 399);

        assertThat(size).isEqualTo(40);
    }

    @Test
    void theBaselineFollowsAQuickerServiceSlowlyButFastAfterACut() {
        serve(SAMPLE, 20, 40);
        serve(SAMPLE, 180, 40);
        assertThat(size).isEqualTo(40 * 90 / 180);

        serve(SAMPLE, 10, 20);
        serve(SAMPLE, 100, 20);
        assertThat(size).isEqualTo(20 * 50 / 100);
    }

    @Test
    void cutsAreUndoneOnlyIfHalfAsManyRequestsAreHardlyQuicker() {
        serve(SAMPLE, 200, 40);
        serve(SAMPLE, 140, 20);
        assertThat(size).isLessThan(15);

        serve(SAMPLE, 141, 20);
        assertThat(size).isEqualTo(40);
    }

    private void serve(int times, long millis, int inFlight) {
        for (int i = 0; i < times; i++) {
            long sample = detector.started(inFlight, now);
            now += millis * MILLI;
            finish(1, sample, millis);
        }
    }

    private long startSample(int starts) {
        return IntStream.range(0, starts)
                .mapToLong(_ -> detector.started(40, now))
                .min()
                .orElseThrow();
    }

    private void finish(int times, long sample, long millis) {
        for (int i = 0; i < times; i++) {
            size = detector.succeeded(sample, millis * MILLI, now, size);
        }
    }
}
