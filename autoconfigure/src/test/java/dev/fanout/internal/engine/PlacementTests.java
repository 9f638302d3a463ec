package dev.fanout.internal.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.fanout.internal.slice.Joiner;
import dev.fanout.testing.Background;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whose thread runs a call, in which context, and how many threads a waiting caller asks for. */
@Timeout(60)
class PlacementTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<Integer> workersAskedFor = new ArrayList<>();

    @Test
    void onlyACallThatLosesConcurrencyToATransactionWarnsAndOnlyOnce() {
        rig.call(1).limit(2).runOnCaller();
        rig.call(2).limit(1).runOnCaller();
        assertThat(warnings.messages()).isEmpty();

        Script warned = rig.call(2).limit(2).runOnCaller();
        assertThat(warnings.messages()).hasSize(1);
        warned.runOnCaller();

        assertThat(warnings.messages()).singleElement().asString().startsWith("c was called inside a transaction");
    }

    @ParameterizedTest
    @CsvSource({"3, 5, 3", "9, 5, 5", "20, 20, 8", "0, 5, 1"})
    void theContextIsCapturedForAsManyThreadsAsTheCallCanUse(int items, int limit, int threads) {
        rig.engine.originOf(rig.call(items).limit(limit).pending().job());

        assertThat(rig.capturedFor).isEqualTo(threads);
    }

    @Test
    void offTheExecutorTheContextIsSetOnlyOnThreadsOtherThanTheCallers() {
        rig.engine.close();
        Script call = rig.call(2).subscribing().start();
        assertThat(call.lanes).isZero();

        Background.start(Executors.callable(() -> call.respond(0))).result();

        assertThat(call.lanes).isOne();
        assertThat(call.started).containsExactly(0, 1);
    }

    @Test
    void aStreamStaysOnItsReadersThreadIfItIsMadeOrReadInATransaction() {
        Stream<Object> madeOutside = rig.engine.stream(rig.call(1).job());
        rig.inTransaction = true;
        Stream<Object> madeInside = rig.engine.stream(rig.call(1).job());

        assertThat(madeOutside).containsExactly(0);
        rig.inTransaction = false;
        assertThat(Background.start(madeInside::toList).result()).containsExactly(0);
    }

    @Test
    void aStreamIsNestedInTheSliceThatReadsItOrElseInTheOneThatMadeIt() {
        rig.inTransaction = true;
        Script readInside = rig.call(1);
        Script madeInside = rig.call(1);
        List<Stream<Object>> streams = new ArrayList<>(List.of(rig.engine.stream(readInside.job())));

        rig.call(1)
                .running(item -> {
                    assertThat(streams.get(0)).hasSize(1);
                    streams.add(rig.engine.stream(madeInside.job()));
                })
                .play()
                .result();

        assertThat(streams.get(1)).hasSize(1);
        assertThat(readInside.call().lineage.depth()).isOne();
        assertThat(madeInside.call().lineage.depth()).isOne();
    }

    @Test
    void aSeriesLeavesItsCallersThreadOnlyToKeepATimeout() {
        List<Integer> onWorkers = new ArrayList<>();
        for (Script call :
                List.of(rig.call(1), rig.call(1).withTimeout(), rig.call(1).withSliceTimeout())) {
            rig.withInstantWorker();
            call.series()
                    .running(item -> onWorkers.add(rig.engine.activeThreads()))
                    .run();
        }

        assertThat(onWorkers).containsExactly(0, 1, 1);
    }

    @Test
    void aSeriesOfResultsRunsOnItsReadersThreadOnlyIfThatThreadMadeIt() {
        List<Integer> onWorkers = new ArrayList<>();
        Script call = rig.call(1).series().running(item -> onWorkers.add(rig.engine.activeThreads()));
        Stream<Object> madeHere = rig.engine.stream(call.job());
        Stream<Object> madeElsewhere =
                Background.start(() -> rig.engine.stream(call.job())).result();
        rig.withInstantWorker();

        assertThat(Stream.concat(madeHere, madeElsewhere)).containsExactly(0, 0);

        assertThat(onWorkers).containsExactly(0, 1);
    }

    @Test
    void aCallMadeInTheContinuationOfANestedFutureIsNestedOnAnyThread() {
        List<Script> nested = new ArrayList<>();
        rig.call(1).running(item -> nested.add(rig.call(1).pending().start())).play();
        Script topLevel = rig.call(1).pending().play();
        CompletableFuture<Lineage> afterNested = nested.get(0).future.thenApply(result -> Lineage.current());
        CompletableFuture<Lineage> afterTopLevel = topLevel.future.thenApply(result -> Lineage.current());

        nested.get(0).respond(0);
        topLevel.respond(0);

        assertThat(afterNested.getNow(null).level()).isPositive();
        assertThat(afterTopLevel.getNow(null).level()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"false, false, true", "true, false, false", "true, true, true"})
    void aCallerSpinsBeforeEachWaitOnlyIfItsCallIsLazyAndHasNoNews(boolean lazy, boolean news, boolean neverMissed) {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        Script call = lazy ? rig.call(0).lazy() : rig.call(0);
        Spin spin = new Spin();
        Caller caller = new Caller(call.start().call(), spin, () -> true);

        for (int wait = 0; wait < 4; wait++) {
            if (news) {
                caller.offer();
            }
            LockSupport.unpark(Thread.currentThread());
            caller.await();
        }

        assertThat(spin.isPromising()).isEqualTo(neverMissed);
    }

    @Test
    void aCallerThatSpinsAsksForOneThreadAndAsksForMoreWhenItParks() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        rig.withInstantWorker();
        assertThat(wideCall().run().result()).isEqualTo(upTo(2));
        assertThat(rig.threads.timer.pending()).doesNotContain(Duration.ofMillis(1));
        assertThat(workersAskedFor).containsExactly(0, 0);

        serveOnceParked(wideCall());

        assertThat(workersAskedFor).containsExactly(0, 0, 1, 1);
    }

    @Test
    void callersStopBettingOnOneThreadOnceTheirSpinsKeepMissing() {
        upTo(4).forEach(miss -> serveOnceParked(rig.call(1)));
        rig.withInstantWorker();

        wideCall().run();

        assertThat(workersAskedFor).startsWith(1);
    }

    @Test
    void aLazyCallsMissesAreItsOwn() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        upTo(4).forEach(miss -> serveOnceParked(rig.call(1).lazy()));
        rig.withInstantWorker();

        wideCall().run();

        assertThat(workersAskedFor).startsWith(0);
    }

    @Test
    void nobodySpinsOnceTwiceAsManyThreadsAreBusyAsThereAreProcessors() {
        int threads = 2 * Spin.PROCESSORS;
        List<Boolean> quiet = new ArrayList<>();
        rig.withThreads(threads);

        rig.call(threads)
                .limit(threads)
                .running(item -> {
                    quiet.add(rig.dispatcher().isQuiet());
                    rig.work();
                })
                .play();

        assertThat(quiet).containsOnlyOnce(false).endsWith(false);
    }

    @ParameterizedTest
    @CsvSource({"5000, 1", "5001, 2"})
    void aStreamingCallOfQuickSlicesComesToWantOneThreadUntilItStalls(long nanos, int threads) {
        Script call = rig.call(80).limit(8).running(item -> rig.threads.timer.advance(Duration.ofNanos(nanos)));
        Delivery results = call.deliver();
        results.poll();
        rig.work();
        rig.threads.timer.advance(Duration.ofMillis(1));
        assertThat(rig.engine.waitingCalls()).isZero();

        upTo(2).forEach(taken -> results.take());

        assertThat(call.call().crew.demand()).isEqualTo(threads);
        call.running(item -> {
            rig.threads.timer.advance(Duration.ofMillis(item == 32 ? 2 : 0));
            workersAskedFor.add(rig.threads.workers.size());
        });
        rig.work();
        assertThat(workersAskedFor).startsWith(1);
    }

    @Test
    void resultsAreJoinedWithoutASecondLookOnlyIfAllArePlainValues() {
        Joiner telling = new Joiner() {
            @Override
            public Object join(Object[] kept) {
                return "looked";
            }

            @Override
            public Object joinBare(Object[] kept) {
                return "bare";
            }
        };

        assertThat(rig.call(2).joining(telling, item -> item).play().result()).isEqualTo("bare");
        assertThat(rig.call(2).joining(telling, item -> null).play().result()).isEqualTo("looked");
    }

    private Script wideCall() {
        return rig.call(2).limit(2).running(item -> workersAskedFor.add(rig.threads.workers.size()));
    }

    private void serveOnceParked(Script call) {
        Background<Script> caller = Background.start(call::run);
        caller.awaitParked();
        eventually(() -> {
            rig.work();
            assertThat(caller.isDone()).isTrue();
        });
        caller.result().result();
    }
}
