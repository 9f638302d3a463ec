package dev.fanout.engine;

import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Peak;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Timeouts, on a clock that moves only when the test says so. */
class TimeTests {

    private static final Duration SLICE_TIMEOUT = Duration.ofMillis(200);
    private static final Duration TIMEOUT = Duration.ofMillis(700);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Stepped stepped = new Stepped();
    private final FanOut fanOut = stepped.fanOut;
    private final CountDownLatch release = new CountDownLatch(1);
    private final Peak stuck = new Peak();

    @AfterEach
    void nothingIsLeft() {
        release.countDown();
        stepped.assertIdle();
    }

    private int hang(int item) {
        stuck.enter();
        awaitIgnoringInterrupts(release);
        return item;
    }

    private void awaitStuck(int slices) {
        eventually(() -> assertThat(stuck.now()).isEqualTo(slices));
    }

    @Test
    void timeInTheQueueDoesNotCountTowardsSliceTimeout() {
        assertThat(fanOut.limited(1).sliceTimeout(SLICE_TIMEOUT).map(upTo(10), item -> {
                    stepped.advance(SLICE_TIMEOUT.minusNanos(1));
                    return item;
                }))
                .isEqualTo(upTo(10));
    }

    @Test
    void aSliceThatIgnoresInterruptsKeepsItsSlotAndTimeoutStillFires() {
        Plan plan =
                fanOut.limited(2).onFailure(COLLECT).sliceTimeout(SLICE_TIMEOUT).timeout(TIMEOUT);
        Background<?> caller = Background.start(() -> plan.map(upTo(4), this::hang));
        awaitStuck(2);

        stepped.advance(TIMEOUT);

        assertThat(caller.failure())
                .isInstanceOf(FanOutTimeoutException.class)
                .hasMessageContaining("its timeout of 700ms");
        assertThat(statesOf(caller.failure())).containsExactly(FAILED, FAILED, NOT_STARTED, NOT_STARTED);
        assertThat(stuck.most()).isEqualTo(2);
    }

    @Test
    void aCallDoesNotWaitForASliceThatOverranOnceEveryOtherOutcomeIsKnown() {
        Plan plan =
                fanOut.limited(2).onFailure(SKIP).sliceTimeout(SLICE_TIMEOUT).sharedLimit("db");
        Background<List<Integer>> caller =
                Background.start(() -> plan.map(upTo(4), item -> item == 1 ? hang(item) : item));
        awaitStuck(1);
        eventually(() -> assertThat(stepped.events).contains("0 SUCCEEDED", "2 SUCCEEDED", "3 SUCCEEDED"));

        stepped.advance(SLICE_TIMEOUT);

        assertThat(caller.result()).containsExactly(0, 2, 3);
        assertThat(stepped.db.inFlight()).isOne();
    }

    @Test
    void anAbandonedSliceKeepsItsThreadAndPermitAndItsLateFailureIsLogged() {
        IOException early = new IOException("early");
        IOException late = new IOException("late");
        Plan plan = fanOut.limited(1).sharedLimit("db").onFailure(COLLECT).timeout(TIMEOUT);
        Background<?> caller = Background.start(() -> plan.map(upTo(4), item -> {
            if (item == 1) {
                throw early;
            } else if (item == 2) {
                hang(item);
                throw late;
            }
            return item;
        }));
        awaitStuck(1);

        stepped.advance(TIMEOUT);

        assertThat(caller.failure().getCause()).isSameAs(early);
        assertThat(stepped.engine.activeThreads()).isOne();
        assertThat(stepped.db.inFlight()).isOne();
        release.countDown();
        stepped.assertIdle();
        assertThat(statesOf(caller.failure())).containsExactly(SUCCEEDED, FAILED, ABANDONED, NOT_STARTED);
        assertThat(warnings.exceptions()).containsExactly(late);
    }

    @Test
    void stagesThatOutlastATimeoutAreNeverCancelledAndTheirFailuresAreLoggedUpToABound() {
        List<CompletableFuture<Integer>> stages =
                upTo(31).stream().map(item -> new CompletableFuture<Integer>()).toList();
        CompletableFuture<?> result = fanOut.limited(30).timeout(TIMEOUT).mapAsync(stages, stage -> stage);
        eventually(() -> assertThat(stages.subList(0, 30)).allMatch(stage -> stage.getNumberOfDependents() == 1));

        stepped.advance(TIMEOUT);

        assertThat(statesOf(catchThrowable(result::join).getCause()))
                .startsWith(ABANDONED)
                .endsWith(ABANDONED, NOT_STARTED);
        assertThat(stages).noneMatch(CompletableFuture::isDone);
        stages.forEach(stage -> stage.completeExceptionally(new IOException()));
        assertThat(warnings.exceptions()).hasSize(10);
        assertThat(warnings.messages()).hasSize(11).last().asString().contains("only the first 10");
    }

    @Test
    void theWaitForAPermitCountsTowardsTimeoutAndNotTowardsSliceTimeout() {
        stepped.db.setConcurrency(1);
        Plan plan = fanOut.parallel().sharedLimit("db");
        Background<?> hog = Background.start(() -> plan.map(upTo(1), this::hang));
        awaitStuck(1);
        CompletableFuture<List<Integer>> patient =
                plan.sliceTimeout(SLICE_TIMEOUT).mapAsync(upTo(2), CompletableFuture::completedFuture);
        Background<?> impatient = Background.start(() -> plan.timeout(TIMEOUT).map(upTo(2), item -> item));
        eventually(() -> assertThat(stepped.db.waiting()).isEqualTo(2));

        stepped.advance(TIMEOUT);

        assertThat(impatient.failure()).isInstanceOf(FanOutTimeoutException.class);
        assertThat(statesOf(impatient.failure())).containsExactly(NOT_STARTED, NOT_STARTED);
        release.countDown();
        assertThat(patient.join()).isEqualTo(upTo(2));
        hog.result();
    }

    @Test
    void aCallWithNoSliceLeftToStartDoesNotCountAsWaitingForAPermit() {
        stepped.db.setConcurrency(2);
        List<CompletableFuture<Integer>> responses = List.of(new CompletableFuture<>(), new CompletableFuture<>());
        CompletableFuture<?> call = fanOut.parallel().sharedLimit("db").mapAsync(upTo(3), responses::get);
        eventually(() -> assertThat(responses).allMatch(response -> response.getNumberOfDependents() > 0));
        eventually(() -> assertThat(stepped.db.waiting()).isOne());
        stepped.db.pause(TIMEOUT);

        responses.get(1).completeExceptionally(new Boom("1"));

        eventually(() -> assertThat(stepped.db.waiting()).isZero());
        responses.get(0).complete(0);
        assertThatThrownBy(call::join).hasCauseInstanceOf(Boom.class);
    }

    @Test
    void aSeriesWithEitherTimeoutRunsOnTheExecutor() {
        in(app(), (real, engine) -> {
            Duration minute = Duration.ofMinutes(1);
            for (Plan plan :
                    List.of(real.series().timeout(minute), real.series().sliceTimeout(minute))) {
                assertThat(plan.map(upTo(2), item -> Thread.currentThread().getName()))
                        .allMatch(name -> name.startsWith("fanout-"));
            }
        });
    }

    @Test
    void aSliceTimeoutIsSubjectToThePolicyAndItsInterruptMissesTheNextSlice() {
        Plan plan = fanOut.series().onFailure(SKIP).sliceTimeout(SLICE_TIMEOUT);
        Background<List<Boolean>> caller = Background.start(() -> plan.map(upTo(3), item -> {
            stuck.enter();
            while (item == 1 && !Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            return Thread.currentThread().isInterrupted();
        }));
        awaitStuck(2);

        stepped.advance(SLICE_TIMEOUT);

        assertThat(caller.result()).containsExactly(false, false);
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(FanOutTimeoutException.class);
    }

    @Test
    void whatASliceThrowsAfterItsSliceTimeoutIsLogged() {
        IOException late = new IOException();
        Background<?> caller = Background.start(
                () -> fanOut.series().sliceTimeout(SLICE_TIMEOUT).map(upTo(2), item -> {
                    hang(item);
                    throw late;
                }));
        awaitStuck(1);

        stepped.advance(SLICE_TIMEOUT);

        assertThat(caller.failure()).isInstanceOf(FanOutTimeoutException.class);
        release.countDown();
        eventually(() -> assertThat(warnings.exceptions()).containsExactly(late));
    }

    @Test
    void onTheCallersThreadNoTimeoutInterruptsAndTheSliceIsAwaited() {
        stepped.engine.close();
        Map<Plan, Outcome.State> firstSlice = Map.of(
                fanOut.parallel().timeout(TIMEOUT), SUCCEEDED, fanOut.parallel().sliceTimeout(TIMEOUT), FAILED);

        firstSlice.forEach((plan, state) -> {
            stepped.events.clear();
            Background<?> caller = Background.start(() -> plan.map(upTo(2), item -> {
                Background.start(() -> {
                            stepped.advance(TIMEOUT);
                            return null;
                        })
                        .result();
                return stepped.events.add(
                        "interrupted: " + Thread.currentThread().isInterrupted());
            }));

            assertThat(caller.failure()).isInstanceOf(FanOutTimeoutException.class);
            assertThat(stepped.events).containsExactlyInAnyOrder("0 started", "interrupted: false", "0 " + state);
        });
    }
}
