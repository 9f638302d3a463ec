package dev.fanout.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Retries and hedges that meet a stop or a decision, in orders that real threads rarely produce. */
class RepeatsTests {

    private static final Duration SECOND = Duration.ofSeconds(1);

    private final SteppedTimer timer = new SteppedTimer();
    private final EngineThreads threads = new EngineThreads(
            new ExecutorSettings(1, "", SECOND, SECOND, false, false, null), timer::now, timer, Runnable::run);

    @Test
    void aStopDropsTheRetriesOfLaterSlicesAndTakesNoMoreOfThem() {
        Retries retries = new Retries(1, threads, () -> {});
        retries.add(retryOf(0), Duration.ZERO);
        retries.add(retryOf(2), Duration.ZERO);
        retries.add(retryOf(3), SECOND);
        assertThat(List.of(retries.ready(), retries.delayed())).containsExactly(2, 1);

        assertThat(retries.closeFrom(1)).extracting(Retries.Retry::slice).containsExactly(2L, 3L);

        assertThat(retries.add(retryOf(1), Duration.ZERO)).isFalse();
        assertThat(retries.poll().slice()).isZero();
        assertThat(retries.isEmpty()).isTrue();
        assertThat(timer.isIdle()).isTrue();
    }

    @Test
    void noHedgeFallsDueForASliceThatAStopHasDropped() {
        Hedges hedges = hedges();
        IntStream.range(0, 2).forEach(slice -> hedges.new Race(null, slice, 0).enter(() -> {}));

        hedges.closeFrom(1);
        timer.advance(SECOND);

        assertThat(hedges.poll().slice).isZero();
        assertThat(hedges.poll()).isNull();
    }

    @Test
    void aRaceThatIsDecidedAdmitsNoHedgeAndHasOneWinner() {
        Hedges.Race race = hedges().new Race(null, 0, 0);
        Hedges.Runner first = () -> {};
        Hedges.Runner second = () -> {};
        race.enter(first);
        race.enter(second);

        assertThat(race.leave(second, Hedges.Ending.SUCCESS)).isTrue();

        assertThat(race.leave(first, Hedges.Ending.SUCCESS)).isFalse();
        assertThat(race.enter(() -> {})).isFalse();
    }

    private Hedges hedges() {
        HedgeHistory history = new HedgeHistory();
        IntStream.range(0, 64).forEach(_ -> history.sliceSucceeded(10));
        return new Hedges(2, history, threads, () -> {});
    }

    private static Retries.Retry retryOf(long slice) {
        return new Retries.Retry(null, slice, 1, new IllegalStateException());
    }
}
