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
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Plan;
import dev.fanout.SharedLimits;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class TimeTests {

    private static final Duration MOMENT = Duration.ofMillis(20);

    /** Long enough for a call's first slices to start on a loaded machine. */
    private static final Duration A_WHILE = Duration.ofMillis(700);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final CountDownLatch release = new CountDownLatch(1);

    @Test
    void timeInTheQueueDoesNotCountTowardsSliceTimeout() {
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.limited(1)
                                .sliceTimeout(Duration.ofMillis(200))
                                .map(upTo(10), item -> {
                                    Thread.sleep(50);
                                    return item;
                                }))
                        .isEqualTo(upTo(10)));
    }

    @Test
    void aSliceThatIgnoresInterruptsKeepsItsSlotAndTimeoutStillFires() {
        Peak peak = new Peak();
        in(app(), (fanOut, engine) -> {
            Throwable thrown = catchThrowable(() -> fanOut.limited(2)
                    .onFailure(COLLECT)
                    .sliceTimeout(MOMENT)
                    .timeout(A_WHILE)
                    .forEach(upTo(4), item -> {
                        peak.enter();
                        awaitIgnoringInterrupts(release);
                    }));
            assertThat(thrown).isInstanceOf(FanOutTimeoutException.class).hasMessageContaining("its timeout of 700ms");
            assertThat(statesOf(thrown)).containsExactly(FAILED, FAILED, NOT_STARTED, NOT_STARTED);
            release.countDown();
        });
        assertThat(peak.most()).isEqualTo(2);
    }

    @Test
    void anAbandonedSliceKeepsItsThreadAndPermitAndItsLateFailureIsLogged() {
        IOException early = new IOException("early");
        IOException late = new IOException("late");
        app("fanout.limits.db.concurrency=5").run(context -> {
            Plan plan = context.getBean(FanOut.class).limited(1).sharedLimit("db");
            Throwable thrown = catchThrowable(() -> plan.onFailure(COLLECT)
                    .timeout(A_WHILE)
                    .forEach(upTo(4), item -> {
                        if (item == 1) {
                            throw early;
                        } else if (item == 2) {
                            awaitIgnoringInterrupts(release);
                            throw late;
                        }
                    }));
            assertThat(thrown.getCause()).isSameAs(early);
            assertThat(context.getBean(Engine.class).activeThreads()).isOne();
            assertThat(context.getBean(SharedLimits.class).get("db").inFlight()).isOne();
            release.countDown();
            Apps.assertIdle(context);
            assertThat(statesOf(thrown)).containsExactly(SUCCEEDED, FAILED, ABANDONED, NOT_STARTED);
            assertThat(warnings.exceptions()).containsExactly(late);
        });
    }

    @Test
    void failuresAfterATimeoutAreLoggedUpToABound() {
        in(app(), (fanOut, engine) -> {
            List<CompletableFuture<Integer>> stages = upTo(30).stream()
                    .map(item -> new CompletableFuture<Integer>())
                    .toList();
            assertThatThrownBy(fanOut.parallel().timeout(A_WHILE).mapAsync(stages, stage -> stage)::join)
                    .hasCauseInstanceOf(FanOutTimeoutException.class);
            stages.forEach(stage -> stage.completeExceptionally(new IOException()));
            assertThat(warnings.exceptions()).hasSize(10);
            assertThat(warnings.messages()).hasSize(11).last().asString().contains("only the first 10");
        });
    }

    @Test
    void theWaitForAPermitCountsTowardsTimeoutAndNotTowardsSliceTimeout() {
        in(app("fanout.limits.db.concurrency=1"), (fanOut, engine) -> {
            Plan plan = fanOut.parallel().sharedLimit("db");
            CompletableFuture<Integer> held = new CompletableFuture<>();
            CompletableFuture<?> hog = plan.mapAsync(upTo(1), item -> held);
            eventually(() -> assertThat(held.getNumberOfDependents()).isOne());
            CompletableFuture<List<Integer>> patient =
                    plan.sliceTimeout(A_WHILE).mapAsync(upTo(2), CompletableFuture::completedFuture);

            Throwable thrown =
                    catchThrowable(() -> plan.timeout(A_WHILE.plus(MOMENT)).map(upTo(2), item -> item));
            held.complete(0);

            assertThat(thrown).isInstanceOf(FanOutTimeoutException.class);
            assertThat(statesOf(thrown)).containsExactly(NOT_STARTED, NOT_STARTED);
            assertThat(patient.join()).isEqualTo(upTo(2));
            hog.join();
        });
    }

    @Test
    void aSeriesWithEitherTimeoutRunsOnTheExecutor() {
        in(app(), (fanOut, engine) -> {
            Duration minute = Duration.ofMinutes(1);
            for (Plan plan :
                    List.of(fanOut.series().timeout(minute), fanOut.series().sliceTimeout(minute))) {
                assertThat(plan.map(upTo(2), item -> Thread.currentThread().getName()))
                        .allMatch(name -> name.startsWith("fanout-"));
            }
        });
    }

    @Test
    void aSliceTimeoutIsSubjectToThePolicyAndItsInterruptMissesTheNextSlice() {
        in(app(), (fanOut, engine) -> {
            List<Boolean> interrupted = fanOut.series()
                    .onFailure(SKIP)
                    .sliceTimeout(A_WHILE)
                    .map(upTo(3), item -> {
                        while (item == 1 && !Thread.currentThread().isInterrupted()) {
                            LockSupport.park();
                        }
                        return Thread.currentThread().isInterrupted();
                    });
            assertThat(interrupted).containsExactly(false, false);
            assertThat(warnings.exceptions()).singleElement().isInstanceOf(FanOutTimeoutException.class);
        });
    }

    @Test
    void whatASliceThrowsAfterItsSliceTimeoutIsLogged() {
        IOException late = new IOException();
        in(app(), (fanOut, engine) -> {
            assertThatThrownBy(() -> fanOut.series().sliceTimeout(MOMENT).forEach(upTo(2), item -> {
                        assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
                        throw late;
                    }))
                    .isInstanceOf(FanOutTimeoutException.class);
            eventually(() -> assertThat(warnings.exceptions()).containsExactly(late));
        });
    }

    @Test
    void aFutureThatNeverCompletesIsAbandonedButNeverCancelled() {
        CompletableFuture<Integer> never = new CompletableFuture<>();
        in(app(), (fanOut, engine) -> {
            Throwable thrown = catchThrowable(fanOut.series().timeout(A_WHILE).mapAsync(upTo(2), item -> never)::join);
            assertThat(statesOf(thrown.getCause())).containsExactly(ABANDONED, NOT_STARTED);
            assertThat(never).isNotDone();
        });
    }

    @Test
    void aContinuationThatBlocksHoldsUpNoOtherTimeout() {
        in(app(), (fanOut, engine) -> {
            CountDownLatch blocked = new CountDownLatch(1);
            CompletableFuture<?> continuation = fanOut.series()
                    .timeout(A_WHILE)
                    .mapAsync(upTo(1), item -> new CompletableFuture<>())
                    .handle((value, failure) -> {
                        blocked.countDown();
                        await(release);
                        return null;
                    });
            await(blocked);
            assertThatThrownBy(() -> fanOut.series().timeout(MOMENT).map(upTo(1), item -> untilInterrupted()))
                    .isInstanceOf(FanOutTimeoutException.class);
            release.countDown();
            continuation.join();
        });
    }

    @Test
    void onTheCallersThreadTheDeadlineIsCheckedBetweenSlices() {
        in(app("fanout.sequential=true"), (fanOut, engine) -> {
            Throwable thrown = catchThrowable(() -> fanOut.parallel()
                    .timeout(A_WHILE)
                    .forEach(
                            upTo(2),
                            item -> eventually(() -> assertThat(engine.runningCalls()
                                            .get(0)
                                            .status()
                                            .progress()
                                            .elapsed())
                                    .isGreaterThan(A_WHILE.multipliedBy(2)))));
            assertThat(thrown).isInstanceOf(FanOutTimeoutException.class);
            assertThat(statesOf(thrown)).containsExactly(SUCCEEDED, NOT_STARTED);
        });
    }
}
