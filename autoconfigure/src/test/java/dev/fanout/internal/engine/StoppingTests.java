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
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutReport;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.test.util.ReflectionTestUtils;

/** What a failure, a timeout or a cancellation does at each point of a call, and which of several the caller gets. */
@Timeout(60)
class StoppingTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final Boom first = new Boom("first");
    private final Boom second = new Boom("second");
    private final LinkageError error = new LinkageError();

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
    void collectIsCausedByTheEarliestFailureThoughItCameLast() {
        Script call = rig.call(2).limit(2).onFailure(COLLECT).pending().play();

        call.fail(1, first);
        call.fail(0, second);

        assertThat(call.failure())
                .hasMessageContaining("first at index 0")
                .cause()
                .isSameAs(second);
    }

    @Test
    void stopLeavesOutAnEarlierItemThatWaitedForItsKey() {
        Script call = rig.call(3).limit(3).keyed(1, item -> item == 2).pending().play();

        call.fail(2, first);
        call.respond(0);
        rig.work();

        assertThat(call.started).containsExactly(0, 2);
        assertThat(call.failure()).isSameAs(first);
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
        assertThat(call.status.progress().done()).isEqualTo(3);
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
    void aSliceTimeoutFailsItsSliceAtOnceButFreesItsSlotOnlyWhenItEnds() {
        Script call =
                rig.call(2).onFailure(COLLECT).withSliceTimeout().pending().play();

        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        rig.work();

        assertThat(call.status.progress().failed()).isOne();
        assertThat(call.started).containsExactly(0);
        call.fail(0, first);
        call.respond(1);
        rig.work();
        assertThat(call.states()).containsExactly(FAILED, SUCCEEDED);
        assertThat(call.failure().getCause()).hasMessage("The slice of a at index 0 ran past its sliceTimeout of 60s");
        assertThat(warnings.exceptions()).containsExactly(first);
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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSliceTimerThatRecordsOnlyAfterItsCallHasEndedChangesNothing(boolean nullResults) {
        Script call = rig.call(3).limit(3).onFailure(SKIP).withSliceTimeout().pending();
        call.joining(Arrays::asList, item -> nullResults ? null : item).play();
        rig.threads.timer.fire(Script.SLICE_TIMEOUT);
        call.respond(0, 1, 2);
        Throwable overrun = warnings.exceptions().get(0);

        call.call().fail(call.call().ledger.page(0), 0, FAILED, overrun, null);

        assertThat(call.result()).isEqualTo(nullResults ? Arrays.asList(null, null) : List.of(1, 2));
        assertThat(call.status.progress().failed()).isOne();
        assertThat(warnings.exceptions()).containsExactly(overrun);
    }

    @Test
    void aSliceThatEndsBetweenItsExpiryAndTheTimersRecordFailsAllTheSame() {
        Script call = rig.call(1).withSliceTimeout().pending().play();
        FanOutTimeoutException overrun = new FanOutTimeoutException("overrun");
        Object timer = ReflectionTestUtils.getField(call.call().crew.openSlots().get(0), "timer");
        ReflectionTestUtils.setField(timer, "state", new AtomicReference<>(overrun));

        call.respond(0);

        assertThat(call.failure()).isSameAs(overrun);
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
    void aTimeoutWakesACallerThatWaitsForAPermit() {
        rig.call(1).shared().pending().play();
        Background<Script> caller = Background.start(rig.call(1).shared().withTimeout()::runOnCaller);
        caller.awaitParked();

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThat(caller.result().states()).containsExactly(NOT_STARTED);
    }

    @Test
    void aTimeoutAfterAFailureStillKnowsWhichSlicesNeverStarted() {
        Script call = rig.call(3).limit(2).withTimeout().pending().play();
        call.fail(0, first);

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThat(((FanOutException) call.failure()).report().counts())
                .isEqualTo(Map.of(FAILED, 1L, ABANDONED, 1L, NOT_STARTED, 1L));
    }

    @ParameterizedTest
    @EnumSource
    void whatTheInputThrowsWaitsForRunningSlicesAndOutranksTheirFailures(FailurePolicy policy) {
        Script call = rig.call(3).limit(2).onFailure(policy).lazy().pending();
        call.inputFailure = first;
        Delivery results = call.deliver();
        results.poll();
        rig.work();

        call.fail(0, second);
        assertThat(rig.engine.runningCalls()).hasSize(1);
        call.respond(1);

        assertThatThrownBy(results::conclude).isSameAs(first);
        assertThat(warnings.exceptions()).containsExactly(second);
    }

    @Test
    void anErrorOfTheInputOutranksATimeout() {
        Script call = rig.call(2).lazy().withTimeout().pending();
        call.inputFailure = error;
        Delivery results = call.deliver();
        results.poll();

        rig.threads.timer.fire(Script.TIMEOUT);

        assertThatThrownBy(results::conclude).isSameAs(error);
    }

    @Test
    void aFailureThatComesWhileItsFutureIsBeingCancelledIsLogged() {
        Script call = rig.call(1).pending().play();
        CompletableFuture<?> unused = call.future.whenComplete((value, cancellation) -> call.fail(0, first));

        call.future.cancel(false);

        assertThat(warnings.exceptions()).containsExactly(first);
    }

    @ParameterizedTest
    @CsvSource({
        "255, 255,",
        "256, 256, 256 calls deep.",
        "100, 163,",
        "100, 164, 64 calls deep on their callers' threads"
    })
    void nestingEndsAtTheStatedDepths(int level, int depth, String bound) {
        Lineage lineage = new Lineage(level, depth, null, new AtomicReference<>());

        Throwable thrown = catchThrowable(() -> lineage.checkDepth(new CallName("", "", "")));

        if (bound == null) {
            assertThat(thrown).isNull();
        } else {
            assertThat(thrown).hasMessageContaining(bound);
        }
    }

    @Test
    void aRunawayEndsItsWholeTreeOfCallsUnderAnyPolicyAndNoCallMadeAfterwards() {
        FanOutException runaway = new FanOutException("too deep");
        Script call = rig.call(2).onFailure(SKIP).running(item -> {
            Lineage.current().runaway().set(runaway);
            assertThat(rig.call(1).start().failure()).isSameAs(runaway);
            throw first;
        });
        CompletableFuture<Script> afterwards =
                call.start().future.handle((value, failure) -> rig.call(1).start());

        rig.work();

        assertThat(call.failure()).isSameAs(runaway);
        assertThat(call.started).containsExactly(0);
        assertThat(afterwards.join().result()).isEqualTo(upTo(1));
    }
}
