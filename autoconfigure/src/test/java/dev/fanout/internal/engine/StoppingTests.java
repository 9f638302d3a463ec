package dev.fanout.internal.engine;

import static dev.fanout.FailurePolicy.CANCEL;
import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutReport;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a failure, a timeout or a cancellation does at each point of a call, and which of several the caller gets. */
class StoppingTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final Boom first = new Boom("first");
    private final Boom second = new Boom("second");
    private final LinkageError error = new LinkageError();
    private final List<Boolean> interrupted = new ArrayList<>();

    @Test
    void stopAwaitsRunningSlicesAndThrowsTheEarliestFailure() {
        Script call = rig.call(4).limit(3).subscribing().play();

        call.fail(1, first);
        call.fail(0, new CompletionException(second));
        rig.work();
        assertThat(call.future).isNotDone();
        call.fail(2, error);

        assertThat(call.failure()).isSameAs(second);
        assertThat(call.started).containsExactly(0, 1, 2);
        assertThat(warnings.exceptions()).containsExactly(first, error);
    }

    @Test
    void cancelDisposesOfTheOthersAndThrowsTheFirstInTime() {
        Script call = rig.call(4).limit(3).onFailure(CANCEL).subscribing().play();

        call.fail(1, first);

        assertThat(call.failure()).isSameAs(first);
        assertThat(call.response(0)).isCancelled();
        assertThat(call.response(2)).isCancelled();
        assertThat(warnings.messages()).isEmpty();
    }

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

    @ParameterizedTest
    @EnumSource(names = {"COLLECT", "SKIP"})
    void anErrorStopsACallThatWouldGoOnAndIsThrownAsItIs(FailurePolicy policy) {
        Script call = rig.call(4).limit(3).onFailure(policy).pending().play();

        call.fail(1, error);
        call.fail(0, first);
        call.fail(2, new LinkageError());

        assertThat(call.failure()).isSameAs(error);
        assertThat(warnings.exceptions()).hasSize(2).contains(first).doesNotContain(error);
    }

    @Test
    void skipLogsEachFailureAtOnceAndJoinsTheRest() {
        Script call = rig.call(4).limit(4).onFailure(SKIP).pending().play();

        call.fail(1, first);
        assertThat(warnings.messages()).containsExactly("The slice of a at index 1 failed");
        call.response(2).complete(null);
        call.respond(0, 3);

        assertThat(call.result()).isEqualTo(Arrays.asList(0, null, 3));
    }

    @ParameterizedTest
    @CsvSource({"10, 10", "11, 11", "12, 11"})
    void tenFailuresAreLoggedAndThenACount(int failures, int lines) {
        rig.call(failures).onFailure(SKIP).running(item -> Boom.at(item, item)).play();

        assertThat(warnings.exceptions()).hasSize(10);
        assertThat(warnings.messages()).hasSize(lines);
    }

    @ParameterizedTest
    @CsvSource({"10, 10", "11, 11", "13, 11"})
    void soAreThoseThatComeAfterATimeout(int failures, int lines) {
        Script call = rig.call(failures).limit(failures).withTimeout().pending().play();
        rig.threads.timer.fire(Script.TIMEOUT);

        upTo(failures).forEach(item -> call.fail(item, new Boom(item)));

        assertThat(warnings.exceptions()).hasSize(10);
        assertThat(warnings.messages()).hasSize(lines);
    }

    @Test
    void failuresThatAreReportedAreNotLogged() {
        Script collected = rig.call(12).onFailure(COLLECT).running(item -> Boom.at(item, item));
        Script settled = rig.call(12).after(Job.Goal.REPORT).running(item -> Boom.at(item, item));

        assertThat(collected.play().states()).containsOnly(FAILED);
        assertThat(((FanOutReport) settled.play().result()).count(FAILED)).isEqualTo(12);
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void aTimeoutEndsTheCallAtOnceWithEverySlicesState() {
        Script call =
                rig.call(5).limit(2).onFailure(COLLECT).withTimeout().pending().play();
        call.respond(0);
        call.fail(1, first);
        rig.work();
        call.respond(3);

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThat(call.states()).containsExactly(SUCCEEDED, FAILED, ABANDONED, SUCCEEDED, NOT_STARTED);
        assertThat(call.failure())
                .isInstanceOf(FanOutTimeoutException.class)
                .hasMessageContaining("a ran past its timeout of 3600s")
                .hasCause(first);
        assertThat(rig.engine.waitingCalls()).isZero();
        call.respond(2);
        assertThat(call.states().get(2)).isEqualTo(ABANDONED);
        assertThat(call.view.progress().done()).isEqualTo(3);
    }

    @Test
    void aTimeoutKnowsWhichKeyedSlicesWereRunning() {
        Script call = rig.call(3)
                .limit(3)
                .keyed(1, item -> item / 2)
                .withTimeout()
                .pending()
                .play();

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThat(call.states()).containsExactly(ABANDONED, NOT_STARTED, ABANDONED);
        call.respond(0);
        rig.work();
        assertThat(call.started).containsExactly(0, 2);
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
    void aSliceTimeoutFailsItsSliceAtOnceButFreesItsSlotOnlyWhenItEnds() {
        Script call =
                rig.call(2).onFailure(COLLECT).withSliceTimeout().pending().play();

        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        rig.work();

        assertThat(call.view.progress().failed()).isOne();
        assertThat(call.started).containsExactly(0);
        call.fail(0, first);
        call.respond(1);
        rig.work();
        assertThat(call.states()).containsExactly(FAILED, SUCCEEDED);
        assertThat(call.failure().getCause()).hasMessage("The slice of a at index 0 ran past its sliceTimeout of 60s");
        assertThat(warnings.exceptions()).containsExactly(first);
    }

    @Test
    void aSliceTimeoutInterruptsItsSliceAndNotWhatFollowsOnThatThread() {
        rig.listeners.add(new FanOutListener() {
            @Override
            public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
                interrupted.add(Thread.currentThread().isInterrupted());
            }
        });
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
    void aSliceTimeoutDisposesOfASubscriptionEvenIfItComesBeforeTheMethodReturns() {
        Script call = rig.call(3).limit(3).onFailure(COLLECT).withSliceTimeout().subscribing();
        call.running(item -> {
            if (item == 0) {
                rig.threads.timer.fire(Script.SLICE_TIMEOUT);
            }
        });
        call.play();
        assertThat(call.response(0)).isCancelled();
        assertThat(call.response(1)).isNotDone();

        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        call.respond(2);

        assertThat(call.states()).containsExactly(FAILED, FAILED, SUCCEEDED);
    }

    @Test
    void anErrorThatComesAfterItsSliceTimeoutIsStillThrown() {
        Script call = rig.call(2).onFailure(SKIP).withSliceTimeout().pending().play();
        rig.threads.timer.fire(Script.SLICE_TIMEOUT);

        call.fail(0, error);

        assertThat(call.failure()).isSameAs(error);
    }

    @Test
    void cancellingLogsTheFailuresSoFarAndLeavesStagesAlone() {
        Script call = rig.call(4).limit(3).pending().play();
        call.fail(0, first);
        assertThat(warnings.messages()).isEmpty();

        call.future.cancel(false);

        assertThat(warnings.exceptions()).containsExactly(first);
        assertThat(call.response(1)).isNotDone();
        call.fail(1, new CancellationException());
        call.fail(2, error);
        assertThat(warnings.exceptions()).hasSize(3).endsWith(error);
    }

    @Test
    void cancellingDisposesOfSubscriptionsEvenOfOneThatIsBeingMade() {
        Script call = rig.call(3).limit(3).subscribing();
        call.running(item -> {
            if (item == 1) {
                call.future.cancel(false);
            }
        });

        call.play();

        assertThat(call.started).containsExactly(0, 1);
        assertThat(call.response(0)).isCancelled();
        assertThat(call.response(1)).isCancelled();
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void theFirstSuccessWinsOverFailuresAndLaterSuccesses() {
        Script call =
                rig.call(4).limit(3).after(Job.Goal.FIRST_SUCCESS).pending().play();

        call.fail(0, first);
        call.respond(2, 1);

        assertThat(call.result()).isEqualTo(2);
        assertThat(warnings.exceptions()).containsExactly(first);
    }

    @Test
    void aResultThatCannotBeReadFailsItsSlice() {
        Script call =
                rig.call(1).joining(Concatenation.LIST, item -> Stream.of(0).map(n -> Boom.at(n, 0)));

        assertThat(call.play().failure()).isInstanceOf(Boom.class);
    }

    @Test
    void aStageThatRefusesCallbacksFailsItsSlice() {
        CompletableFuture<Object> refusing = new CompletableFuture<>() {
            @Override
            public <U> CompletableFuture<U> handle(BiFunction<? super Object, Throwable, ? extends U> callback) {
                throw first;
            }
        };
        Script call = rig.call(1).pending();
        call.responses.put(0, refusing);

        assertThat(call.play().failure()).isSameAs(first);
    }

    @Test
    void aContextThatFailsOrSkipsItsTaskStopsTheCall() {
        rig.context = slices -> {};
        Script skipped = rig.call(2);
        rig.context = slices -> Boom.at(0, 0);
        Script failed = rig.call(2);
        rig.context = slices -> {
            throw error;
        };
        Script fatal = rig.call(2);

        assertThat(skipped.play().failure()).hasMessageContaining("a TaskDecorator did not run its task");
        assertThat(failed.play().failure()).hasMessageContaining("context").hasCauseInstanceOf(Boom.class);
        assertThat(fatal.play().failure()).isSameAs(error);
        assertThat(rig.starts).isEmpty();
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void theFirstOfTwoLikeReasonsIsThrownAndTheOthersAreLoggedUpToABound() {
        AtomicInteger lanes = new AtomicInteger();
        rig.withThreads(30);
        rig.context = slices -> {
            int lane = lanes.getAndIncrement();
            if (lane < 29) {
                rig.step();
            }
            throw new Boom(lane);
        };

        Script call = rig.call(30).limit(30).play();

        assertThat(call.failure().getCause()).hasMessage("29");
        assertThat(warnings.messages()).hasSize(19).containsOnly("a met a failure that its caller was not given");
    }

    @Test
    void aFailureThatFindsItsFutureJustCancelledIsLogged() {
        Script call = rig.call(1).pending();
        rig.listeners.add(new FanOutListener() {
            @Override
            public void callFinished(FanOutCall finished, Throwable failure) {
                call.future.cancel(false);
            }
        });

        call.play().fail(0, first);

        assertThat(warnings.exceptions()).containsExactly(first);
    }

    @Test
    void aCallersInterruptStopsTheSlicesOnItsThreadAndLeavesOnce() {
        Script call = rig.call(3).running(item -> Thread.currentThread().interrupt());

        assertThat(call.runOnCaller().failure()).isInstanceOf(InterruptedException.class);
        assertThat(call.started).containsExactly(0);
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

    @Test
    void shutdownEndsRunningCallsAsATimeoutDoesAndLeavesAnUnreadStreamAlone() {
        Script running = rig.call(2).pending().play();
        Delivery unread = rig.call(9).deliver();
        List<String> steps = new ArrayList<>();

        rig.engine.shutDown(() -> steps.add("before the threads end"));
        assertThat(rig.threads.timer.pending()).containsExactly(Duration.ZERO);
        rig.threads.timer.fire(Duration.ZERO);

        assertThat(steps).hasSize(1);
        assertThat(running.failure()).hasMessageContaining("ran past the shutdown timeout of 0s");
        assertThat(running.states()).containsExactly(ABANDONED, NOT_STARTED);
        assertThat(unread.poll()).isEqualTo(Delivery.Status.NOT_YET);
    }

    @Test
    void afterShutdownSlicesStartOneByOneWithNoWorkerUntilTheEngineResumes() {
        rig.engine.close();
        Script reactive = rig.call(3).limit(3).subscribing().start();
        assertThat(reactive.started).containsExactly(0);
        reactive.respond(2, 1, 0);
        assertThat(reactive.result()).isEqualTo(upTo(3));
        Script future = rig.call(2).pending();
        future.respond(0, 1);
        assertThat(future.start().result()).isEqualTo(upTo(2));

        rig.engine.resume();

        assertThat(rig.call(1).start().started).isEmpty();
    }
}
