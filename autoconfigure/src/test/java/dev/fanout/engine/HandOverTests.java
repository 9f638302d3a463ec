package dev.fanout.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.engine.Fixtures.inTransaction;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Numbers.upTo;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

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
    void aDetachedCallLeavesItsCallersTransactionAndAJoinedOneSaysWhyItIsSerial() {
        FanOut.Task<Integer, String, RuntimeException> serial =
                _ -> stepped.engine.runningCalls().getFirst().status().serial();
        Plan plan = stepped.fanOut.limited(2);
        inTransaction(() -> {
            assertThat(plan.map(upTo(2), serial)).containsOnly("transaction");
            assertThat(plan.transaction(TransactionPolicy.DETACH).map(upTo(2), serial))
                    .containsOnly("none");
        });
        assertThat(warnings.messages()).singleElement().asString().doesNotContain("overloadRetries");
    }

    @Test
    void theCallerMakesTheLastReportOfACallWithNoTimeout() {
        Deque<Thread> reporters = new ConcurrentLinkedDeque<>();
        Plan plan = stepped.fanOut.limited(2).onProgress(_ -> reporters.add(Thread.currentThread()));

        assertThatThrownBy(() -> plan.map(upTo(2), item -> Boom.at(item, 1))).isInstanceOf(Boom.class);

        assertThat(reporters.getLast()).isSameAs(Thread.currentThread());
    }
}
