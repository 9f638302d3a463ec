package dev.fanout.internal.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each kind of listener is told, and on whose thread. */
@Timeout(60)
class AudienceTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<String> heard = new ArrayList<>();
    private final List<Long> reports = new ArrayList<>();
    private String throwsAt;

    @Test
    void eachKindHearsItsOwnPartOfACall() {
        rig.listeners.addAll(List.of(new Scope("outer"), new Scope("inner"), new Counter(), new Listener()));

        rig.call(4).running(item -> Boom.at(item, 1)).play();

        assertThat(heard)
                .containsExactly(
                        "a in Script, Limited to 1",
                        "open outer",
                        "open inner",
                        "start 0",
                        "1 SUCCEEDED",
                        "end 0 SUCCEEDED",
                        "start 1",
                        "1 FAILED",
                        "end 1 FAILED",
                        "close inner",
                        "close outer",
                        "2 NOT_STARTED",
                        "over: 2 of 4 done, 1 failed");
    }

    @Test
    void scopesAndCountersAloneCostASliceNoEvent() {
        rig.listeners.addAll(List.of(new Scope("only"), new Counter()));

        assertThat(rig.call(1).play().call().audience.isListening()).isFalse();
    }

    @Test
    void aSliceThatOverranIsHeardOfOnce() {
        rig.listeners.add(new Listener());
        Script call = rig.call(1).withSliceTimeout().pending().play();

        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        call.respond(0);

        assertThat(heard).containsOnlyOnce("end 0 FAILED");
    }

    @Test
    void anAbandonedSliceIsHeardOfOnce() {
        rig.listeners.add(new Listener());
        Script call = rig.call(1).withTimeout().pending().play();

        rig.threads.timer.fire(Script.TIMEOUT);
        call.respond(0);

        assertThat(heard).endsWith("start 0", "end 0 ABANDONED", "over: 0 of 1 done, 0 failed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a in", "open", "start", "1 SUCCEEDED", "end", "close", "over"})
    void whateverAListenerThrowsIsLoggedOnceAndChangesNothing(String event) {
        throwsAt = event;
        rig.listeners.addAll(List.of(new Scope("scope"), new Counter(), new Listener()));

        assertThat(rig.call(2).play().result()).isEqualTo(upTo(2));
        assertThat(warnings.messages()).singleElement().asString().endsWith("threw while listening to a");
    }

    @Test
    void eachCallHasANumberOfItsOwn() {
        assertThat(rig.call(1).play().status.id()).isOne();
        assertThat(rig.call(1).play().status.id()).isEqualTo(2);
    }

    @Test
    void theTimeElapsedRunsFromTheStartOfTheCall() {
        Script call = rig.call(1).start();

        rig.threads.timer.advance(Duration.ofMillis(7));

        assertThat(rig.engine.runningCalls()).containsExactly(call.status);
        assertThat(call.status.progress().elapsed()).hasMillis(7);
    }

    @Test
    void aCallWithTimeLeftWaitsForItsLastReportUnlessItIsInterrupted() {
        Script call = rig.call(1).withTimeout().pending().onProgress(progress -> reports.add(progress.done()));
        Script hurried = rig.call(1).withTimeout().pending().onProgress(progress -> {});
        call.play();
        hurried.play();
        Background<?> finishing = Background.start(Executors.callable(() -> call.respond(0)));
        Background<?> interrupted = Background.start(Executors.callable(() -> hurried.respond(0)));
        finishing.awaitParked();
        interrupted.awaitParked();

        interrupted.interrupt();
        assertThat(interrupted.endedInterrupted()).isTrue();
        assertThat(call.future).isNotDone();
        rig.work();

        finishing.result();
        assertThat(reports).containsExactly(1L);
    }

    @Test
    void aCallerThatTimedOutGivesItsLastReportAMoment() {
        Script call = rig.call(1).withTimeout().onProgress(progress -> {});
        Background<Script> caller = Background.start(call::run);
        caller.awaitParked();
        long timedOutAt = System.nanoTime();

        rig.threads.timer.fire(Script.TIMEOUT);
        caller.result();

        assertThat(Duration.ofNanos(System.nanoTime() - timedOutAt)).isGreaterThanOrEqualTo(Duration.ofMillis(20));
    }

    @Test
    void progressCountsTheSlicesOfSlotsInAnyOrderOfClosing() {
        Script call = rig.call(5).limit(5).pending().onProgress(progress -> reports.add(progress.done()));

        call.play().respond(2, 4, 0, 3, 1);

        assertThat(reports).containsExactly(1L, 2L, 3L, 4L, 5L, 5L);
    }

    @Test
    void underATimeoutProgressIsReportedAsideAndNewsIsMerged() {
        Script call = rig.call(3).limit(3).withTimeout().pending().onProgress(progress -> reports.add(progress.done()));
        call.play().respond(0);
        assertThat(rig.threads.reporters).hasSize(1);
        call.respond(1);
        assertThat(reports).isEmpty();
        assertThat(rig.threads.reporters).hasSize(1);
        rig.work();
        assertThat(reports).containsExactly(2L);

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThat(call.future).isDone();
        assertThat(rig.threads.reporters).hasSize(1);
        rig.work();
        assertThat(reports).containsExactly(2L, 2L);
    }

    @Test
    void progressIsReportedFromOneThreadAfterAnotherThoughTheConsumerThrows() {
        Script call = rig.call(2).limit(2).pending().onProgress(progress -> {
            reports.add(progress.done());
            throw new Boom(progress.done());
        });

        call.play().respond(0);
        Background.start(Executors.callable(() -> call.respond(1))).result();

        assertThat(call.result()).isEqualTo(upTo(2));
        assertThat(reports).containsExactly(1L, 2L, 2L);
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(Boom.class);
    }

    @Test
    void aSliceTimeoutIsReportedAsideAndNeverAfterTheLastReport() {
        Script call = rig.call(1).onFailure(SKIP).withSliceTimeout().pending();
        call.onProgress(progress -> reports.add(progress.failed())).play();

        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        assertThat(reports).isEmpty();
        call.respond(0);
        rig.work();

        assertThat(reports).containsExactly(1L);
    }

    @Test
    void aLongRunOfQuickSlicesIsCountedInBatchesUntilOneIsSlow() {
        AtomicLong clock = new AtomicLong(7_000_000);
        SuccessCount count = new SuccessCount(reports::add, clock::get);

        succeed(count, 1_024);
        assertThat(reports).hasSize(1_024).containsOnly(1L);
        reports.clear();
        clock.addAndGet(249_999);
        succeed(count, 64);
        clock.addAndGet(250_000);
        succeed(count, 64 + 2);
        assertThat(reports).containsExactly(64L, 64L, 1L, 1L);
    }

    @Test
    void whatABatchHoldsBackIsCountedWhenItsLaneLeaves() {
        rig.listeners.add(new Counter());

        rig.call(20_001).play();

        assertThat(heard.stream()
                        .mapToInt(count -> Integer.parseInt(count.replace(" SUCCEEDED", "")))
                        .sum())
                .isEqualTo(20_001);
    }

    private static void succeed(SuccessCount count, int slices) {
        upTo(slices).forEach(slice -> count.increment());
    }

    private void hear(String event) {
        heard.add(event);
        if (throwsAt != null && event.startsWith(throwsAt)) {
            throw new Boom(event);
        }
    }

    private final class Listener implements FanOutListener {

        @Override
        public void callStarted(FanOutCall call) {
            hear(call.methodName() + " in " + call.className() + ", " + call.mode() + " to " + call.limit());
        }

        @Override
        public void sliceStarted(FanOutCall call, long index) {
            hear("start " + index);
        }

        @Override
        public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
            hear("end " + index + " " + state);
        }

        @Override
        public void callFinished(FanOutCall call, Throwable failure) {
            Progress end = call.progress();
            hear("over: " + end.done() + " of " + end.total().orElseThrow() + " done, " + end.failed() + " failed");
        }
    }

    private final class Counter implements FanOutListener, SliceCounter {

        @Override
        public void count(Outcome.State state, long slices) {
            hear(slices + " " + state);
        }
    }

    private final class Scope implements FanOutListener, LaneScope {

        private final String name;

        Scope(String name) {
            this.name = name;
        }

        @Override
        public AutoCloseable open() {
            hear("open " + name);
            return () -> hear("close " + name);
        }
    }
}
