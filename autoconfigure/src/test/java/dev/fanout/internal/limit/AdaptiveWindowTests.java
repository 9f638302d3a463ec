package dev.fanout.internal.limit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.test.util.ReflectionTestUtils;

/** Each rule of the controller alone. {@link AdaptiveLimitTests} shows what they achieve together. */
class AdaptiveWindowTests {

    private long now = -ofSeconds(1_000).toNanos();
    private final AdaptiveWindow window = new AdaptiveWindow(() -> 200, now);
    private Duration latency = ofMillis(100);

    @Test
    void retriesWaitByTheLatencyWhichOneStragglerRaisesOnlySoFar() {
        latency = ofSeconds(1);
        serve(1);
        assertThat(window.retryDelay(1)).isEqualTo(ofSeconds(1).toNanos());

        latency = ofSeconds(100);
        serve(1);

        assertThat(window.retryDelay(0)).isZero();
        assertThat(window.retryDelay(1) / 1e9).isCloseTo(4.5, within(0.01));
        assertThat(window.retryDelay(3) / 1e9).isCloseTo(72, within(0.01));
    }

    @Test
    void retriesAtAQuickServiceStillWaitAFifthOfASecondForEachRefusal() {
        latency = ofMillis(1);
        serve(1);

        assertThat(window.retryDelay(2)).isEqualTo(ofMillis(400).toNanos());
    }

    @Test
    void afterAnIdleSpellHalfOfASmallWindowStartsAtOnce() {
        settleAt(20);
        pass(Duration.ofMinutes(1));

        int starts = 0;
        while (starts < 100 && window.nanosToNextStart(now) <= 0) {
            window.start(++starts, now);
        }

        assertThat(starts).isEqualTo(10);
    }

    @Test
    void growthAtThePeakDoublesAfterEachStreakOfFifty() {
        settleAt(20);

        serve(49);
        assertSize(20 + 49 / 64.0);
        serve(50);
        assertSize(20 + (49 + 2 * 50) / 64.0);
        serve(50);
        assertSize(20 + (49 + 2 * 50 + 4 * 50) / 64.0);
    }

    @Test
    void aStreakOfLessThanASecondSpeedsNothingUp() {
        latency = ofMillis(1);
        settleAt(20);

        serve(3 * 64);

        assertSize(23);
    }

    @Test
    void aRefusalWithFewInFlightCutsToThoseAndTheWayBackIsQuick() {
        settleAt(20);

        refuse(1, Duration.ZERO);
        assertSize(1.84);
        serve(1);
        assertSize(1.84 * 1.25);
    }

    @Test
    void anOutageScalesTheSizeByTheShareOfTimeThatTheServiceAnswered() {
        serve(12);
        refuseAlone();
        assertSize(0.75);
        pass(ofMillis(3_420));
        refuseAlone();

        serve(1);

        // It last served a size of 19, and answered for 1.2 s of 4.8, counting one spacing after the last refusal.
        assertSize(19 / 4.0);
    }

    @Test
    void aPauseCapsTheSizeByHowSoonItFollowsTheLastForFifteenTimesItsLength() {
        settleAt(20);
        pass(ofMillis(400));

        refuse(21, ofSeconds(4));
        assertSize(16);
        pass(ofSeconds(4 + 6));
        refuse(21, ofSeconds(4));
        assertSize(12);

        serve(599);
        assertSize(12);
        serve(1);
        assertThat(size()).isBetween(12.1, 12.3);
    }

    @Test
    void aServiceThatMostlyRefusesIsTriedLessThanOnceASecond() {
        latency = ofSeconds(4);
        serve(1);
        for (int refusals = 0; refusals < 20; refusals++) {
            refuseAlone();
        }
        assertSize(1);
        for (int round = 0; round < 10; round++) {
            refuseAlone();
            refuseAlone();
            pass(Duration.ofMinutes(10));
            refuseAlone();
            serve(1);
        }

        refuseAlone();

        assertThat(size()).isLessThan(0.8);
    }

    /** Grows to a size, is refused once, and grows back to it at the usual pace. */
    private void settleAt(int size) {
        serve(size - 8);
        refuse(size, Duration.ZERO);
        assertSize(size - 1);
        serve(64);
        assertSize(size);
    }

    private void serve(int times) {
        for (int i = 0; i < times; i++) {
            AdaptiveWindow.Attempt attempt = window.start(window.concurrency(), now);
            pass(latency);
            window.succeeded(attempt, now);
            window.end(attempt);
        }
    }

    private void refuse(int inFlight, Duration pause) {
        AdaptiveWindow.Attempt refused = window.start(inFlight, now);
        AdaptiveWindow.Attempt other = window.start(inFlight, now);
        window.overloaded(refused, pause.toNanos(), now);
        window.end(refused);
        window.end(other);
    }

    private void refuseAlone() {
        AdaptiveWindow.Attempt refused = window.start(1, now);
        window.overloaded(refused, 0, now);
        window.end(refused);
    }

    private void pass(Duration time) {
        now += time.toNanos();
    }

    private double size() {
        return (double) ReflectionTestUtils.getField(window, "size");
    }

    private void assertSize(double expected) {
        assertThat(size()).isCloseTo(expected, within(0.01));
    }
}
