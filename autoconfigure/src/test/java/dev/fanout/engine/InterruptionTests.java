package dev.fanout.engine;

import static dev.fanout.FailurePolicy.CANCEL;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.CANCELLED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.SharedLimits;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InterruptionTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final CountDownLatch release = new CountDownLatch(1);

    @Test
    void aMethodThatCannotThrowInterruptedExceptionGivesAReportAndKeepsTheFlag() {
        CountDownLatch running = new CountDownLatch(2);
        CountDownLatch interrupted = new CountDownLatch(1);
        app().withBean(Service.class).run(context -> {
            Background<?> caller =
                    Background.start(() -> context.getBean(Service.class).limited(upTo(3), item -> {
                        running.countDown();
                        if (item == 0) {
                            await(new CountDownLatch(1));
                        }
                        assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
                        interrupted.countDown();
                        await(release);
                    }));
            await(running);
            caller.interrupt();
            await(interrupted);
            assertThat(caller.isDone()).isFalse();
            release.countDown();
            assertThat(caller.failure()).hasCauseInstanceOf(InterruptedException.class);
            assertThat(statesOf(caller.failure())).containsExactly(CANCELLED, SUCCEEDED, NOT_STARTED);
            assertThat(caller.endedInterrupted()).isTrue();
            Apps.assertIdle(context);
        });
    }

    @Test
    void aCallerThatIsAlreadyInterruptedStartsNothing() {
        in(app(), (fanOut, engine) -> {
            for (Plan plan : List.of(fanOut.series(), fanOut.parallel())) {
                Thread.currentThread().interrupt();
                Throwable thrown = catchThrowable(() -> plan.map(upTo(2), item -> item));
                assertThat(Thread.interrupted()).isTrue();
                assertThat(statesOf(thrown)).containsExactly(NOT_STARTED, NOT_STARTED);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void skipGivesNoShortResultWhenASliceWrapsItsCallersInterrupt(int interruptedAt) {
        in(app(), (fanOut, engine) -> {
            Throwable thrown =
                    catchThrowable(() -> fanOut.series().onFailure(SKIP).map(upTo(3), item -> {
                        try {
                            if (item == interruptedAt) {
                                Thread.currentThread().interrupt();
                                untilInterrupted();
                            }
                            return item;
                        } catch (InterruptedException flagNotRestored) {
                            throw new IllegalStateException(flagNotRestored);
                        }
                    }));
            assertThat(Thread.interrupted()).isTrue();
            assertThat(thrown).isInstanceOf(FanOutException.class).hasCauseInstanceOf(InterruptedException.class);
        });
    }

    @Test
    void anotherThreadsInterruptIsAnOrdinaryFailure() {
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.series()
                                .onFailure(SKIP)
                                .map(
                                        upTo(2),
                                        item -> item == 0
                                                ? CompletableFuture.<Integer>failedFuture(new InterruptedException())
                                                        .get()
                                                : item))
                        .containsExactly(1));
    }

    @Test
    void anInterruptThatASliceLeavesBehindReachesNoOtherSlice() {
        in(appWithThreads(1), (fanOut, engine) -> {
            for (int call = 0; call < 2; call++) {
                assertThat(fanOut.parallel().map(upTo(3), item -> {
                            boolean found = Thread.currentThread().isInterrupted();
                            Thread.currentThread().interrupt();
                            return found;
                        }))
                        .containsOnly(false);
            }
        });
    }

    @Test
    void noInterruptOfOursOutlivesItsSlice() {
        in(appWithThreads(3), (fanOut, engine) -> {
            Background<?> cancelling = Background.start(() -> {
                for (int call = 0; call < 300; call++) {
                    assertThatThrownBy(() -> fanOut.parallel().onFailure(CANCEL).forEach(upTo(50), item -> {
                                if (item == 25) {
                                    throw new IOException();
                                }
                                LockSupport.parkNanos(1_000);
                            }))
                            .isInstanceOf(IOException.class);
                }
                return null;
            });
            do {
                assertThat(fanOut.parallel()
                                .map(upTo(20), item -> Thread.currentThread().isInterrupted()))
                        .containsOnly(false);
            } while (!cancelling.isDone());
            assertThat(cancelling.result()).isNull();
        });
    }

    @Test
    void anInterruptReachesTheSlicesOfNestedCalls() {
        CountDownLatch running = new CountDownLatch(4);
        in(app(), (fanOut, engine) -> {
            Background<?> caller = Background.start(() -> fanOut.parallel()
                    .map(
                            upTo(2),
                            outer -> fanOut.parallel().map(upTo(2), inner -> {
                                running.countDown();
                                return untilInterrupted();
                            })));
            await(running);
            caller.interrupt();
            assertThat(statesOf(caller.failure())).containsExactly(CANCELLED, CANCELLED);
            assertThat(warnings.messages()).isEmpty();
        });
    }

    @Test
    void aCancelledFutureLeavesItsSlicesTheirStagesAndPermits() {
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        AtomicInteger started = new AtomicInteger();
        app("fanout.limits.db.concurrency=5").run(context -> {
            CompletableFuture<?> result = context.getBean(FanOut.class)
                    .limited(2)
                    .sharedLimit("db")
                    .mapAsync(upTo(5), item -> {
                        started.incrementAndGet();
                        return stage;
                    });
            eventually(() -> assertThat(started).hasValue(2));
            result.cancel(true);
            assertThat(stage).isNotDone();
            assertThat(context.getBean(SharedLimits.class).get("db").inFlight()).isEqualTo(2);
            stage.complete(0);
            Apps.assertIdle(context);
            assertThat(started).hasValue(2);
        });
    }

    @Test
    void aCancelledCallLogsItsFailuresWithoutWaitingForItsOtherSlices() {
        List<CompletableFuture<Integer>> stages =
                upTo(3).stream().map(item -> new CompletableFuture<Integer>()).toList();
        IOException before = new IOException("before");
        IOException after = new IOException("after");
        in(app(), (fanOut, engine) -> {
            CompletableFuture<?> result = fanOut.parallel().mapAsync(stages, stage -> stage);
            eventually(() -> assertThat(stages).allMatch(stage -> stage.getNumberOfDependents() == 1));
            stages.get(0).completeExceptionally(before);
            result.cancel(false);
            stages.get(1).completeExceptionally(after);
            eventually(() -> assertThat(warnings.exceptions()).containsExactlyInAnyOrder(before, after));
            stages.get(2).complete(0);
        });
    }

    @Test
    void aFailureThatLosesToACancellationAtTheLastMomentIsLogged() {
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        AtomicReference<CompletableFuture<?>> result = new AtomicReference<>();
        IOException failure = new IOException();
        FanOutListener canceller = new FanOutListener() {
            @Override
            public void callFinished(FanOutCall call, Throwable thrown) {
                result.get().cancel(false);
            }
        };
        in(app().withBean(FanOutListener.class, () -> canceller), (fanOut, engine) -> {
            result.set(fanOut.parallel().mapAsync(upTo(1), item -> stage));
            stage.completeExceptionally(failure);
            eventually(() -> assertThat(warnings.exceptions()).containsExactly(failure));
            assertThat(result.get()).isCancelled();
        });
    }

    static class Service {

        @Limited(2)
        List<Integer> limited(List<Integer> items, Consumer<Integer> work) {
            items.forEach(work);
            return items;
        }
    }
}
