package dev.fanout.engine;

import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.engine.Fixtures.inTransaction;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Calls that end because their context or a stage misbehaves, or as two features meet. Each must end, and say why. */
class RareEndingTests {

    private static final Duration TIMEOUT = Duration.ofSeconds(7);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Stepped stepped = new Stepped();
    private final Plan plan = stepped.fanOut.limited(2);
    private final CallerBound state = new CallerBound(CallerBound.Kind.CONTEXT, "has state", "Carry it.");

    @AfterEach
    void nothingIsLeft() {
        stepped.assertIdle();
    }

    private static Throwable failureOf(Callable<?> call) {
        Background<?> caller = Background.start(call);
        eventually(() -> assertThat(caller.isDone()).isTrue());
        return caller.failure();
    }

    @Test
    void aResultThatCannotBeReadFailsItsSlice() {
        List<Integer> unreadable = new AbstractList<>() {
            @Override
            public Integer get(int index) {
                throw new Boom(index);
            }

            @Override
            public int size() {
                return 1;
            }
        };

        assertThat(failureOf(() -> plan.mapBatches(upTo(2), 1, _ -> unreadable)))
                .isInstanceOf(Boom.class);
    }

    @Test
    void aContextThatSkipsItsTaskOrThrowsFailsTheCall() {
        stepped.context = _ -> {};
        assertThat(failureOf(() -> plan.map(upTo(3), item -> item))).hasMessageContaining("did not run its task");

        stepped.context = _ -> {
            throw new Boom(0);
        };
        assertThat(failureOf(() -> plan.map(upTo(3), item -> item)))
                .hasMessageContaining("context could not be set")
                .hasCauseInstanceOf(Boom.class);
    }

    @Test
    void aContextThatCannotBeHandedBackFailsACallThatHasSucceeded() {
        stepped.context = new CallContext() {
            @Override
            public void run(Runnable slices) {
                slices.run();
            }

            @Override
            public void finish() {
                throw new Boom(0);
            }
        };

        assertThat(failureOf(() -> plan.map(upTo(3), item -> item))).isInstanceOf(Boom.class);
    }

    @Test
    void aFutureCallIsRefusedWhenAWorkerTurnsOutToLackItsState() {
        stepped.context = _ -> {
            throw state;
        };

        assertThat(failureOf(() -> plan.mapAsync(upTo(3), CompletableFuture::completedFuture)
                        .join()))
                .hasMessageContainingAll("has state", "cannot fall back", "Carry it.");
    }

    @Test
    void aFutureCallThatNeedsItsCallersThreadIsRefusedOnlyIfItMustLeaveATransaction() {
        stepped.context = CallContext.onlyOnCaller(state);
        Plan detached = plan.transaction(TransactionPolicy.DETACH);
        assertThat(detached.mapAsync(upTo(2), CompletableFuture::completedFuture))
                .isCompletedWithValue(upTo(2));

        inTransaction(() -> {
            assertThat(plan.mapAsync(upTo(2), CompletableFuture::completedFuture))
                    .isCompletedWithValue(upTo(2));
            assertThatThrownBy(detached.mapAsync(upTo(2), CompletableFuture::completedFuture)::join)
                    .hasCauseInstanceOf(FanOutException.class)
                    .hasMessageContaining("cannot fall back");
        });
    }

    @Test
    void aCallerThatIsInterruptedWhileItStartsFuturesKeepsTheFlag() {
        stepped.context = CallContext.onlyOnCaller(state);

        CompletableFuture<List<Integer>> result = plan.mapAsync(upTo(2), item -> {
            Thread.currentThread().interrupt();
            return CompletableFuture.completedFuture(item);
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(result).isCompletedExceptionally();
    }

    @Test
    void aStageThatRefusesACallbackFailsItsSlice() {
        CompletableFuture<Integer> refusing = new CompletableFuture<>() {
            @Override
            public <U> CompletableFuture<U> handle(BiFunction<? super Integer, Throwable, ? extends U> callback) {
                throw new Boom(0);
            }
        };

        assertThat(failureOf(() -> plan.mapAsync(upTo(1), _ -> refusing).join()))
                .hasCauseInstanceOf(Boom.class);
    }

    @Test
    void aTimeoutsReportTellsASliceThatRanFromOneThatWaitedForItsKey() {
        CountDownLatch bothKeys = new CountDownLatch(2);
        // Both keys have one hash code.
        List<String> keys = List.of("Aa", "Aa", "BB");
        Background<?> caller =
                Background.start(() -> plan.key(key -> key).timeout(TIMEOUT).map(keys, _ -> {
                    bothKeys.countDown();
                    return untilInterrupted();
                }));
        await(bothKeys);

        stepped.advance(TIMEOUT);

        assertThat(statesOf(caller.failure())).containsExactly(ABANDONED, NOT_STARTED, ABANDONED);
    }

    @Test
    void aSliceThatMayBeHedgedStillTimesOut() {
        Background<?> caller =
                Background.start(() -> plan.hedges(1).sliceTimeout(TIMEOUT).map(upTo(1), _ -> untilInterrupted()));

        stepped.expire(1, TIMEOUT);

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(caller.failure()).isInstanceOf(FanOutTimeoutException.class);
    }

    @Test
    void aSliceThatIsRefusedAfterAnEarlierOneHasFailedIsCancelled() {
        CountDownLatch both = new CountDownLatch(2);

        Throwable failure =
                failureOf(() -> plan.sharedLimit("db").overloadRetries(1).map(upTo(2), item -> {
                    meet(both);
                    Boom.at(item, 0);
                    eventually(() -> assertThat(stepped.events).contains("0 FAILED"));
                    throw new OverloadException("busy");
                }));

        assertThat(failure).isInstanceOf(Boom.class);
        assertThat(stepped.events).contains("1 CANCELLED");
    }

    @Test
    void anInterruptedShutdownStillReleasesItsResourcesAndKeepsTheInterrupt() {
        ExecutorSettings settings = new ExecutorSettings(2, "", Duration.ZERO, Duration.ofHours(1), false, false, null);
        Engine engine = new Engine(settings, stepped, _ -> null);
        FanOut fanOut = new DefaultFanOut(engine, new Limiters(Map.of(), engine.timer()));
        CompletableFuture<?> endless = fanOut.limited(2).mapAsync(upTo(1), _ -> new CompletableFuture<>());
        CompletableFuture<Boolean> interruptedAtRelease = new CompletableFuture<>();

        Thread.currentThread().interrupt();
        engine.shutDown(
                () -> interruptedAtRelease.complete(Thread.currentThread().isInterrupted()));

        assertThat(Thread.interrupted()).isTrue();
        assertThat(interruptedAtRelease).isCompletedWithValue(true);
        assertThatThrownBy(endless::join).cause().hasMessageContaining("shutdown timeout");
    }
}
