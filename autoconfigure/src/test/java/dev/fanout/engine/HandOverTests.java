package dev.fanout.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Numbers.upTo;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A call, a slot or a key passes from one thread to another. */
class HandOverTests {

    private static final Duration TIMEOUT = Duration.ofSeconds(7);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Stepped stepped = new Stepped();
    private final CallerBound state = new CallerBound(CallerBound.Kind.CONTEXT, "has state", "Carry it.");
    private final CountDownLatch release = new CountDownLatch(1);
    private final Queue<Integer> attempts = new ConcurrentLinkedQueue<>();

    @AfterEach
    void nothingIsLeft() {
        release.countDown();
        stepped.assertIdle();
    }

    /** Holds one worker until {@link #release}. */
    private Background<?> occupyWorker(FanOut fanOut) {
        CountDownLatch running = new CountDownLatch(1);
        Background<?> occupier = Background.start(() -> fanOut.parallel().map(upTo(1), item -> {
            running.countDown();
            await(release);
            return item;
        }));
        await(running);
        return occupier;
    }

    @Test
    void aStarvedCallerStopsRunningSlicesOnceItsCallHasAWorker() {
        in(appWithThreads(2), (fanOut, engine) -> {
            CountDownLatch finish = new CountDownLatch(1);
            Background<?> other = Background.start(() -> fanOut.parallel().map(upTo(1), _ -> {
                await(finish);
                return 0;
            }));
            eventually(() -> assertThat(engine.activeThreads()).isOne());
            Background<?> occupier = occupyWorker(fanOut);
            CountDownLatch workerJoined = new CountDownLatch(1);

            List<Thread> threads = fanOut.parallel().map(upTo(4), item -> {
                if (item == 0) {
                    release.countDown();
                    await(workerJoined);
                } else if (item == 1) {
                    workerJoined.countDown();
                    eventually(() -> assertThat(engine.runningCalls()).allMatch(call -> call.threadCount() <= 1));
                }
                return Thread.currentThread();
            });

            finish.countDown();
            assertThat(List.of(other.result(), occupier.result())).containsOnly(upTo(1));
            assertThat(threads.getFirst()).isSameAs(Thread.currentThread());
            assertThat(threads.subList(1, 4)).doesNotContain(Thread.currentThread());
        });
    }

    @Test
    void aStarvedCallWithATimeoutKeepsItsOneExtraThread() {
        in(app("fanout.executor.max-threads=1", "fanout.executor.keep-alive=0"), (fanOut, engine) -> {
            Background<?> occupier = occupyWorker(fanOut);

            List<Thread> threads =
                    fanOut.parallel().timeout(Duration.ofMinutes(1)).map(upTo(5), _ -> Thread.currentThread());

            assertThat(threads).containsOnly(threads.getFirst()).doesNotContain(Thread.currentThread());
            release.countDown();
            assertThat(occupier.result()).isEqualTo(upTo(1));
        });
    }

    @Test
    void aFutureCallWaitsItsTurnWhileAnotherOfItsMethodHasTheWorker() {
        FanOut.Task<Integer, CompletableFuture<Thread>, RuntimeException> task = item -> {
            attempts.add(item);
            await(release);
            return completedFuture(Thread.currentThread());
        };
        in(appWithThreads(1), (fanOut, engine) -> {
            CompletableFuture<List<Thread>> first = fanOut.parallel().mapAsync(upTo(1), task);
            eventually(() -> assertThat(attempts).hasSize(1));
            CompletableFuture<List<Thread>> second = fanOut.parallel().mapAsync(upTo(1), task);

            // Another method gets an extra thread, by when the second call would have had its own.
            assertThat(fanOut.parallel()
                            .mapAsync(upTo(1), CompletableFuture::completedFuture)
                            .join())
                    .hasSize(1);
            eventually(() -> assertThat(List.of(engine.activeThreads(), engine.waitingCalls(), attempts.size()))
                    .containsOnly(1));
            release.countDown();
            assertThat(List.of(first.join(), second.join())).allMatch(threads -> threads.size() == 1);
        });
    }

    @Test
    void aPendingSliceKeepsItsSlotButNoThreadThatAnInterruptCouldReach() {
        CompletableFuture<Integer> response = new CompletableFuture<>();
        CompletableFuture<List<Integer>> result = stepped.fanOut.limited(2).mapAsync(upTo(3), _ -> response);
        Call call = stepped.engine.runningCalls().getFirst();

        eventually(() -> assertThat(List.of(response.getNumberOfDependents(), stepped.engine.activeThreads()))
                .containsExactly(2, 0));

        assertThat(call.sliceThreads()).isEmpty();
        assertThat(call.threadCount()).isZero();
        response.complete(0);
        assertThat(result.join()).hasSize(3);
    }

    @Test
    void aCallMovesToItsCallerWhenAWorkerTurnsOutToLackItsState() {
        stepped.context = _ -> {
            throw state;
        };

        List<String> places = stepped.fanOut.limited(2).map(upTo(2), _ -> {
            Call call = stepped.engine.runningCalls().getFirst();
            return call.status().serial() + " " + call.status().limit() + " "
                    + Thread.currentThread().getName();
        });

        assertThat(places).containsOnly("context 1 " + Thread.currentThread().getName());
        assertThat(warnings.messages()).singleElement().asString().contains("has state", "Carry it.");
    }

    @Test
    void aFutureCallOnItsCallersThreadReturnsOnceItsSlicesHaveStarted() {
        stepped.context = CallContext.onlyOnCaller(state);
        CompletableFuture<Integer> response = new CompletableFuture<>();

        Background<CompletableFuture<List<Integer>>> caller =
                Background.start(() -> stepped.fanOut.limited(2).mapAsync(upTo(2), _ -> response));

        eventually(() -> assertThat(caller.isDone()).isTrue());
        response.complete(7);
        assertThat(caller.result().join()).containsExactly(7, 7);
    }

    @Test
    void aFutureCallKeepsItsCallersThreadIfASliceMayHaveToRunAgain() {
        stepped.context = CallContext.onlyOnCaller(state);
        Plan plan = stepped.fanOut.limited(2).sharedLimit("db");
        for (Plan repeating : List.of(plan.overloadRetries(1), plan.hedges(1))) {
            CompletableFuture<Integer> response = new CompletableFuture<>();
            Background<Boolean> caller = Background.start(
                    () -> repeating.mapAsync(upTo(1), _ -> response).isDone());
            eventually(() -> assertThat(response.getNumberOfDependents()).isOne());
            caller.awaitParked();

            response.complete(0);

            assertThat(caller.result()).isTrue();
        }
    }

    @Test
    void aSliceThatWaitsToBeRetriedKeepsItsSlot() {
        Background<?> caller = Background.start(() -> stepped.fanOut
                .limited(1)
                .sharedLimit("db")
                .overloadRetries(2)
                .map(upTo(2), item -> {
                    attempts.add(item);
                    if (attempts.size() <= 2) {
                        throw new OverloadException("busy");
                    }
                    return item;
                }));
        eventually(() -> assertThat(attempts).isNotEmpty());
        Call call = stepped.engine.runningCalls().getFirst();

        eventually(() -> {
            if (stepped.engine.activeThreads() + stepped.engine.waitingCalls() == 0) {
                stepped.advance(Duration.ofMillis(10));
            }
            assertThat(caller.isDone()).isTrue();
        });

        assertThat(attempts).containsExactly(0, 0, 0, 1);
        assertThat(List.of(call.status().retries(), call.status().hedges())).containsExactly(2L, 0L);
    }

    @Test
    void aSliceThatWaitsToBeRetriedIsCancelledByAnEarlierFailure() {
        CountDownLatch both = new CountDownLatch(2);
        Plan plan = stepped.fanOut.limited(2).sharedLimit("db").overloadRetries(1);
        Background<?> caller = Background.start(() -> plan.map(upTo(3), item -> {
            Latches.meet(both);
            if (item == 1) {
                throw new OverloadException("busy");
            }
            await(release);
            return Boom.at(item, 0);
        }));
        await(both);
        CallStatus status = stepped.engine.runningCalls().getFirst().status();
        eventually(() -> assertThat(stepped.db.inFlight()).isOne());

        release.countDown();

        assertThat(caller.failure()).isInstanceOf(Boom.class);
        assertThat(stepped.events).contains("0 FAILED", "1 CANCELLED");
        assertThat(status.notStarted()).isOne();
    }

    @Test
    void aRefusalDoesNotPauseAFixedLimitForAMethodWithNoRetries() {
        Plan plan = stepped.fanOut.series().sharedLimit("db").onFailure(SKIP);
        Background<?> caller = Background.start(() -> plan.map(upTo(2), _ -> {
            throw new OverloadException(TIMEOUT, null);
        }));

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(stepped.events).contains("0 FAILED", "1 FAILED");
    }

    @Test
    void aKeyPassesOnOnlyWhenItsSliceThatOverranHasReallyEnded() {
        Plan plan =
                stepped.fanOut.limited(2).key(_ -> "key").sliceTimeout(TIMEOUT).onFailure(SKIP);
        Background<List<Integer>> caller = Background.start(() -> plan.map(upTo(2), item -> {
            attempts.add(item);
            awaitIgnoringInterrupts(release);
            return item;
        }));
        stepped.expire(1, TIMEOUT);
        eventually(() -> assertThat(attempts).containsExactly(0));

        release.countDown();

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(caller.result()).containsExactly(1);
    }

    @Test
    void aStreamThatIsReadInsideASliceBorrowsThatSlicesPermit() {
        stepped.db.setConcurrency(1);
        Plan plan = stepped.fanOut.series().sharedLimit("db");
        Stream<Integer> madeOutside = plan.stream(upTo(3), item -> item);

        Background<?> caller = Background.start(() -> plan.map(upTo(1), _ -> madeOutside.toList()));

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(caller.result()).isEqualTo(List.of(upTo(3)));
    }

    @Test
    void aStreamThatIsClosedBeforeItsFirstPullStartsNoCall() {
        Stream<Integer> results = stepped.fanOut.limited(2).stream(upTo(3), item -> item);
        Iterator<Integer> reader = results.iterator();
        results.close();

        assertThatThrownBy(reader::hasNext).isInstanceOf(CancellationException.class);
        assertThat(stepped.timer.isIdle()).isTrue();
    }

    @Test
    void aReaderKeepsItsInterruptWhenAnotherThreadClosesItsStream() {
        CountDownLatch interrupted = new CountDownLatch(1);
        Stream<Integer> results = stepped.fanOut.limited(2).stream(upTo(1), item -> {
            attempts.add(item);
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            interrupted.countDown();
            awaitIgnoringInterrupts(release);
            return item;
        });
        Background<?> reader = Background.start(results.iterator()::next);
        eventually(() -> assertThat(attempts).isNotEmpty());
        reader.interrupt();
        await(interrupted);

        results.close();

        assertThat(reader.failure()).isInstanceOf(CancellationException.class);
        assertThat(reader.endedInterrupted()).isTrue();
    }

    @Test
    void aDetachedCallLeavesItsCallersTransactionAndAJoinedOneSaysWhyItIsSerial() {
        FanOut.Task<Integer, String, RuntimeException> serial =
                _ -> stepped.engine.runningCalls().getFirst().status().serial();
        Plan plan = stepped.fanOut.limited(2);
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            assertThat(plan.map(upTo(2), serial)).containsOnly("transaction");
            assertThat(plan.transaction(TransactionPolicy.DETACH).map(upTo(2), serial))
                    .containsOnly("none");
        } finally {
            TransactionSynchronizationManager.clear();
        }
        assertThat(warnings.messages()).singleElement().asString().doesNotContain("overloadRetries");
    }

    @Test
    void aStreamThatIsReadInsideATransactionJoinsIt() {
        Stream<Thread> madeOutside = stepped.fanOut.limited(2).stream(upTo(2), _ -> Thread.currentThread());
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            assertThat(madeOutside.toList()).containsOnly(Thread.currentThread());
        } finally {
            TransactionSynchronizationManager.clear();
        }
    }

    @Test
    void theCallerMakesTheLastReportOfACallWithNoTimeout() {
        Deque<Thread> reporters = new ConcurrentLinkedDeque<>();
        Plan plan = stepped.fanOut.limited(2).onProgress(_ -> reporters.add(Thread.currentThread()));

        assertThatThrownBy(() -> plan.map(upTo(2), item -> Boom.at(item, 1))).isInstanceOf(Boom.class);

        assertThat(reporters.getLast()).isSameAs(Thread.currentThread());
    }
}
