package dev.fanout.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which slices are due for a hedge, where a call has no slot to start one and so would not show it. */
class HedgesTests {

    private static final Duration SLOW = Duration.ofNanos(15);

    private final SteppedTimer timer = new SteppedTimer();
    private final HedgeHistory history = new HedgeHistory();
    private final ExecutorSettings settings = new ExecutorSettings(1, "", SLOW, SLOW, false, false, null);
    private final EngineThreads threads = new EngineThreads(settings, timer::now, timer, Runnable::run);
    private final Hedges hedges = new Hedges(1, history, threads, () -> {});

    @BeforeEach
    void earnHedges() {
        IntStream.range(0, 1_000).forEach(_ -> history.sliceSucceeded(10));
    }

    @Test
    void afterAStopOnlyTheSlicesBeforeItAreHedged() {
        IntStream.range(0, 4).forEach(this::start);
        timer.advance(SLOW);

        new Backlog(new OrderedQueue(), null, hedges).closeFrom(2);

        assertThat(Stream.generate(hedges::poll).takeWhile(Objects::nonNull).map(race -> race.slice))
                .containsExactly(0L, 1L);
    }

    @Test
    void aSliceThatHasHadItsHedgesIsNeverDueAgain() {
        start(0);
        timer.advance(SLOW);

        hedges.poll().enter(() -> {});

        assertThat(timer.isIdle()).isTrue();
    }

    private void start(int slice) {
        hedges.new Race(null, slice, 0).enter(() -> {});
    }
}
