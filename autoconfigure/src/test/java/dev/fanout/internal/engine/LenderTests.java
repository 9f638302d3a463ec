package dev.fanout.internal.engine;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A borrowed executor that has accepted a worker and not run it: it may be slow, or have dropped it. */
@Timeout(60)
class LenderTests {

    private static final Duration SECOND = Duration.ofSeconds(1);

    @RegisterExtension
    final Rig rig = new Rig();

    @BeforeEach
    void borrow() {
        rig.borrowingThreads(3);
    }

    @Test
    void oneRepeatThatGetsThroughBringsBackEveryDroppedWorker() {
        List<Script> calls = start(3);
        rig.threads.workers.clear();

        assertThat(repeatsWithin(1)).containsExactly(1);
        rig.work();

        assertThat(calls).extracting(Script::result).containsOnly(upTo(1));
        assertThatEveryThreadIsFree();
    }

    @Test
    void aSlowExecutorGetsOneRepeatAtDoublingIntervalsAndRunsEachWorkerOnce() {
        start(2);

        assertThat(repeatsWithin(91)).containsExactly(1, 3, 7, 15, 31, 61, 91);
        rig.work();

        assertThatEveryThreadIsFree();
    }

    @Test
    void theWaitStartsAgainWhenTheOldestWorkerStarts() {
        start(2);
        assertThat(repeatsWithin(4)).containsExactly(1, 3);

        rig.step();

        assertThat(repeatsWithin(3)).containsExactly(1, 3);
    }

    @Test
    void aYoungerWorkerThatStartsFirstDoesNotPutTheRepeatOff() {
        start(2);
        rig.threads.workers.remove();
        assertThat(repeatsWithin(1)).containsExactly(1);

        rig.step();

        assertThat(repeatsWithin(2)).containsExactly(2);
    }

    @Test
    void anAlarmThatRingsJustAsItsWorkerStartsRepeatsNoOther() {
        start(2);
        Runnable alarm = rig.threads.timer.newest(SECOND);
        rig.step();

        alarm.run();

        assertThat(rig.threads.workers).hasSize(1);
    }

    @Test
    void aRepeatThatIsRejectedFailsNoCall() {
        Script call = rig.call(1).start();
        rig.threads.refusing = true;

        rig.threads.timer.advance(SECOND);
        rig.work();

        assertThat(call.result()).isEqualTo(upTo(1));
    }

    @Test
    void aRejectionThatComesAfterTheRepeatHasRunCountsForNothing() {
        rig.threads.onWorker = first -> {
            rig.withInstantWorker();
            rig.threads.timer.advance(SECOND);
            throw new RejectedExecutionException();
        };

        assertThat(rig.call(1).start().result()).isEqualTo(upTo(1));
        assertThatEveryThreadIsFree();
    }

    @Test
    void workersThatWereDroppedBeforeShutdownHoldUpNeitherTheTimerNorALaterCall() {
        start(2).forEach(call -> call.future.cancel(false));
        rig.threads.workers.clear();

        rig.engine.close();
        rig.threads.timer.advance(Duration.ZERO);

        assertThat(rig.threads.timer.pending()).isEmpty();
        rig.inTransaction = true;
        assertThat(rig.call(1).play().result()).isEqualTo(upTo(1));
    }

    @Test
    void afterShutdownACallWhoseWorkerIsDroppedFails() {
        rig.engine.close();
        rig.inTransaction = true;
        Script call = rig.call(1).start();
        rig.threads.workers.clear();

        assertThat(repeatsWithin(1)).isEmpty();

        assertThat(call.failure())
                .hasMessageContaining("bean-name")
                .hasRootCauseMessage("It ran no task after shutdown");
    }

    @Test
    void anEngineThatIsStartedAgainRepeatsAgain() {
        start(1).forEach(call -> call.future.cancel(false));
        rig.engine.close();
        rig.engine.resume();

        assertThat(repeatsWithin(3)).containsExactly(1, 1, 3);
    }

    private List<Script> start(int calls) {
        return Stream.generate(() -> rig.call(1).start()).limit(calls).toList();
    }

    /** Returns the second at which the executor was given each further task. */
    private List<Integer> repeatsWithin(int seconds) {
        List<Integer> repeats = new ArrayList<>();
        int before = rig.threads.workers.size();
        for (int second = 1; second <= seconds; second++) {
            rig.threads.timer.advance(SECOND);
            repeats.addAll(Collections.nCopies(rig.threads.workers.size() - before - repeats.size(), second));
        }
        return repeats;
    }

    private void assertThatEveryThreadIsFree() {
        start(4);
        assertThat(rig.threads.workers).hasSize(3);
    }
}
