package dev.fanout.internal.engine;

import static dev.fanout.FailurePolicy.CANCEL;
import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutReport;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whom an interrupt reaches at each point of a call, and that it reaches nobody afterwards. */
@Timeout(60)
class InterruptTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final Boom first = new Boom("first");
    private final Boom second = new Boom("second");
    private final List<Boolean> interrupted = new ArrayList<>();

    @Test
    void cancelInterruptsARunningSliceOnceAndLeavesAStageAlone() {
        Script call = rig.call(4).limit(4).onFailure(CANCEL).pending();
        call.running(item -> {
            if (item == 3) {
                call.fail(1, first);
                interrupted.add(Thread.interrupted());
                call.fail(0, second);
                interrupted.add(Thread.interrupted());
                throw new InterruptedException();
            }
        });
        call.play();
        assertThat(call.response(2)).isNotDone();

        call.respond(2);

        assertThat(interrupted).containsExactly(true, false);
        assertThat(call.failure()).isSameAs(first);
        assertThat(warnings.exceptions()).containsExactly(second);
    }

    @Test
    void anInterruptionThatNobodyAskedForIsAFailure() {
        Script call = rig.call(2).onFailure(COLLECT).running(item -> {
            interrupted.add(Thread.currentThread().isInterrupted());
            Thread.currentThread().interrupt();
            throw new InterruptedException();
        });

        assertThat(call.play().states()).containsExactly(FAILED, FAILED);
        assertThat(interrupted).containsExactly(false, false);
        assertThat(call.failure()).hasMessageContaining("first at index 0");
    }

    @Test
    void aTimeoutInterruptsAndTheInterruptEndsWithItsSlice() {
        Script call = rig.call(2).withTimeout().running(item -> {
            rig.threads.timer.fire(Script.TIMEOUT);
            interrupted.add(Thread.currentThread().isInterrupted());
        });
        rig.context = slices -> {
            slices.run();
            interrupted.add(Thread.currentThread().isInterrupted());
        };
        Script watched = rig.call(1).withTimeout().running(item -> rig.threads.timer.fire(Script.TIMEOUT));

        assertThat(call.play().states()).containsExactly(ABANDONED, NOT_STARTED);
        assertThat(watched.play().states()).containsExactly(ABANDONED);
        assertThat(interrupted).containsExactly(true, false);
    }

    @Test
    void anAbandonedSliceIsNotInterruptedAgainAsItCleansUp() {
        Script call = rig.call(1).withTimeout();
        call.running(item -> {
            rig.threads.timer.fire(Script.TIMEOUT);
            interrupted.add(Thread.interrupted());
            call.call().interrupt();
            interrupted.add(Thread.interrupted());
        });

        assertThat(call.play().states()).containsExactly(ABANDONED);
        assertThat(interrupted).containsExactly(true, false);
    }

    @Test
    void aSliceTimeoutsInterruptIsNotTakenForTheCallersOwn() {
        rig.engine.close();
        Script call = rig.call(2).onFailure(SKIP).withSliceTimeout().pending().running(item -> {
            if (item == 0) {
                rig.threads.timer.fire(Script.SLICE_TIMEOUT);
            }
            interrupted.add(Thread.currentThread().isInterrupted());
        });
        call.respond(0, 1);

        assertThat(call.start().result()).isEqualTo(List.of(1));
        assertThat(interrupted).containsExactly(true, false);
    }

    @Test
    void onTheCallersThreadNoTimeoutInterrupts() {
        Script timedOut = rig.call(2).withTimeout().running(item -> {
            rig.threads.timer.fire(Script.TIMEOUT);
            interrupted.add(Thread.interrupted());
        });
        Script overran = rig.call(2).withSliceTimeout().running(item -> {
            rig.threads.timer.fire(Script.SLICE_TIMEOUT);
            interrupted.add(Thread.interrupted());
        });

        assertThat(overran.runOnCaller().failure()).isInstanceOf(FanOutTimeoutException.class);
        assertThat(timedOut.runOnCaller().states()).containsExactly(SUCCEEDED, NOT_STARTED);
        assertThat(interrupted).containsExactly(false, false);
    }

    @Test
    void aSliceTimeoutInterruptsItsSliceAndNotWhatFollowsOnThatThread() {
        noteInterruptsAsSlicesEnd();
        Script call = rig.call(2).onFailure(SKIP).withSliceTimeout().running(item -> {
            if (item == 0) {
                rig.threads.timer.fire(Script.SLICE_TIMEOUT);
                interrupted.add(Thread.currentThread().isInterrupted());
                throw new InterruptedException();
            }
        });

        assertThat(call.play().result()).isEqualTo(List.of(1));
        assertThat(interrupted).containsExactly(false, true, false);
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(FanOutTimeoutException.class);
    }

    @Test
    void aSliceTimeoutsInterruptDoesNotReachTheReaderOfTheResults() {
        Script call = rig.call(1).onFailure(SKIP).withSliceTimeout();
        call.running(item -> rig.threads.timer.fire(Script.SLICE_TIMEOUT));
        call.onChange = () -> interrupted.add(Thread.currentThread().isInterrupted());

        call.deliver().poll();
        rig.work();

        assertThat(interrupted).containsOnly(false);
    }

    @Test
    void aCallersInterruptStopsTheSlicesOnItsThreadAndLeavesOnce() {
        Script call = rig.call(3).running(item -> Thread.currentThread().interrupt());

        assertThat(call.runOnCaller().failure()).isInstanceOf(InterruptedException.class);
        assertThat(call.started).containsExactly(0);
    }

    @Test
    void anInterruptedCallLogsTheFailuresThatItCannotReport() {
        Script call = rig.call(3).onFailure(COLLECT).running(item -> {
            if (item == 0) {
                throw first;
            }
            Thread.currentThread().interrupt();
        });

        assertThat(call.runOnCaller().failure()).isInstanceOf(InterruptedException.class);
        assertThat(warnings.exceptions()).containsExactly(first);
    }

    @Test
    void skipGivesNoShortResultWhenTheLastSliceTookItsCallersInterrupt() {
        Script call = rig.call(1).onFailure(SKIP).running(item -> {
            throw new IllegalStateException(new InterruptedException());
        });

        assertThat(call.runOnCaller().failure()).isInstanceOf(InterruptedException.class);
    }

    @Test
    void anInterruptAfterTheLastSuccessStaysWithTheCaller() {
        Script call = rig.call(1).running(item -> Thread.currentThread().interrupt());

        assertThat(call.runOnCaller().result()).isEqualTo(upTo(1));
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void theSliceThatStopsACallIsNotInterruptedItself() {
        noteInterruptsAsSlicesEnd();

        rig.call(1).onFailure(CANCEL).running(item -> Boom.at(item, 0)).play();
        Script won = rig.call(2).limit(2).after(Job.Goal.FIRST_SUCCESS).subscribing();
        won.respond(1);

        assertThat(won.play().result()).isEqualTo(1);
        assertThat(interrupted).containsExactly(false, false, false);
    }

    @Test
    void aSliceTimeoutThatIsSlowToArriveMissesTheNextSlice() {
        CountDownLatch expired = new CountDownLatch(1);
        CountDownLatch nextStarted = new CountDownLatch(1);
        rig.listeners.add(new FanOutListener() {
            @Override
            public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
                expired.countDown();
                await(nextStarted);
            }
        });
        List<Background<?>> timer = new ArrayList<>();
        Script call = rig.call(2).onFailure(SKIP).withSliceTimeout().running(item -> {
            if (item == 0) {
                timer.add(Background.start(Executors.callable(() -> rig.threads.timer.fire(Script.SLICE_TIMEOUT))));
                await(expired);
            } else {
                nextStarted.countDown();
                timer.get(0).result();
                interrupted.add(Thread.interrupted());
            }
        });

        assertThat(call.play().result()).isEqualTo(List.of(1));
        assertThat(interrupted).containsExactly(false);
    }

    @Test
    void onAThreadThatIsNotOursNoInterruptOutlivesItsSlice() {
        rig.engine.close();
        Script overrunning = rig.call(2).onFailure(SKIP).withSliceTimeout().pending();
        overrunning.respond(0, 1);
        overrunning.running(item -> {
            interrupted.add(Thread.currentThread().isInterrupted());
            rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        });
        Script timingOut =
                rig.call(1).withTimeout().subscribing().running(item -> rig.threads.timer.fire(Script.TIMEOUT));

        assertThat(overrunning.start().result()).isEqualTo(List.of());
        assertThat(timingOut.start().states()).containsExactly(ABANDONED);

        assertThat(interrupted).containsExactly(false, false);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void aStageThatFailsWithAnInterruptionInterruptsNobody() {
        rig.engine.close();
        Script call = rig.call(1).onFailure(SKIP).pending();
        Background<Script> caller = Background.start(call::start);
        caller.awaitParked();

        call.fail(0, new InterruptedException());

        assertThat(Thread.interrupted()).isFalse();
        assertThat(caller.result().result()).isEqualTo(List.of());
    }

    @Test
    void anInterruptIsRecognisedHoweverTheJdkWrapsIt() {
        assertThat(List.<Throwable>of(
                        new IllegalStateException(new InterruptedException()),
                        new ClosedByInterruptException(),
                        new CancellationException(),
                        new InterruptedIOException(),
                        new SocketException("Closed by interrupt")))
                .allMatch(Interruptions::explain);
        assertThat(List.<Throwable>of(
                        first,
                        new SocketTimeoutException(),
                        new SocketException("Connection reset"),
                        new LinkageError("", new InterruptedException())))
                .noneMatch(Interruptions::explain);
        assertThat(List.<Throwable>of(
                        first,
                        new ExecutionException(new InterruptedException()),
                        new CompletionException(new InterruptedException()),
                        new FanOutException("", new InterruptedException(), new FanOutReport(List.of(), Map.of()))))
                .noneMatch(Interruptions::wasTakenBy);
    }

    private void noteInterruptsAsSlicesEnd() {
        rig.listeners.add(new FanOutListener() {
            @Override
            public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
                interrupted.add(Thread.currentThread().isInterrupted());
            }
        });
    }
}
