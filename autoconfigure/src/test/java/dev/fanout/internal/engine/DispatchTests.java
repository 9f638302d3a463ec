package dev.fanout.internal.engine;

import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.fanout.internal.limit.Gates;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.limit.Rate;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How many threads a call asks for, which call gets the next, and what happens when there is none. */
@Timeout(60)
class DispatchTests {

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<Integer> seen = new ArrayList<>();

    @Test
    void aCallAsksForNoMoreNewThreadsThanItHasOrCanUse() {
        rig.withThreads(100);
        Script call = rig.call(8).limit(8).running(item -> {
            seen.add(rig.threads.workers.size());
            assertThat(rig.engine.activeThreads()).isEqualTo(item + 1);
            if (item < 7) {
                rig.step();
            }
        });

        assertThat(call.play().result()).isEqualTo(upTo(8));
        assertThat(seen).containsExactly(1, 2, 3, 4, 3, 2, 1, 0);
    }

    @Test
    void aLoneSliceWakesOneThreadWhateverTheLimit() {
        rig.call(1)
                .limit(8)
                .running(item -> seen.add(rig.threads.workers.size()))
                .play();

        assertThat(seen).containsExactly(0);
    }

    @Test
    void callsBeyondMaxThreadsWaitInTheOrderOfTheirComing() {
        rig.withThreads(2);
        List<Script> calls = Stream.generate(() -> rig.call(1).start()).limit(4).toList();

        assertThat(rig.threads.workers).hasSize(2);
        assertThat(rig.engine.waitingCalls()).isEqualTo(4);
        assertThat(calls.get(3).status.waitingFor()).isEqualTo(RunningCall.Wait.THREAD);
        calls.get(1).future.cancel(false);
        assertThat(rig.engine.waitingCalls()).isEqualTo(3);
        rig.step();
        assertThat(rig.starts).containsExactly("a0", "c0", "d0");
    }

    @Test
    void callsTakeTurnsOnTheOnlyThread() {
        rig.withThreads(1);
        rig.call(3).start();
        rig.call(2).play();

        assertThat(rig.starts).containsExactly("a0", "b0", "a1", "b1", "a2");
    }

    @Test
    void aThreadStaysWithItsCallWhileAnotherIsOnItsWay() {
        rig.call(2).start();
        rig.call(2).play();

        assertThat(rig.starts).containsExactly("a0", "a1", "b0", "b1");
    }

    @Test
    void aThreadChangesCallsOnlyWhenThatEvensTheirSharesOut() {
        rig.withThreads(1);
        rig.call(5).limit(5).pending().start();
        rig.call(5).limit(5).pending().play();

        assertThat(rig.starts).containsExactly("a0", "b0", "b1", "b2", "a1", "a2", "a3", "a4", "b3", "b4");
    }

    @Test
    void aCallKeepsItsPlaceInTheQueueWhenItsDemandChanges() {
        rig.withThreads(1);
        Script first = rig.call(3).limit(2).pending().play();
        first.respond(0);
        rig.call(1).start();
        first.respond(1);
        rig.work();

        assertThat(rig.starts).containsExactly("a0", "a1", "a2", "b0");
    }

    @Test
    void aDeeperCallIsServedBeforeAnOlderOne() {
        rig.call(1).running(item -> rig.call(1).start()).start();
        rig.call(1).start();

        rig.step();

        assertThat(rig.starts).containsExactly("a0", "c0", "b0");
    }

    @Test
    void aNestedCallGetsAStandInOnlyWhenEveryThreadIsBusy() {
        rig.withThreads(2);
        Script outer = rig.call(1).running(item -> {
            rig.call(1)
                    .running(inner -> {
                        seen.add(rig.threads.standIns.size());
                        Script innermost = rig.call(2).running(leaf -> seen.add(rig.engine.activeThreads()));
                        innermost.start();
                        rig.threads.standIns.remove().run();
                        assertThat(innermost.result()).isEqualTo(upTo(2));
                    })
                    .play()
                    .result();
        });

        assertThat(outer.play().result()).isEqualTo(upTo(1));
        assertThat(seen).containsExactly(0, 3, 3);
    }

    @Test
    void theBudgetOfStandInsHalvesWithEachLevelDownToOne() {
        rig.borrowingThreads(4);
        rig.call(1).running(item -> nestFiveCalls(4)).play().result();

        assertThat(seen).containsExactly(4, 2, 1, 1);
    }

    private void nestFiveCalls(int levels) {
        int before = rig.threads.standIns.size();
        Script first = rig.call(1).running(item -> {
            if (levels > 1) {
                nestFiveCalls(levels - 1);
            }
        });
        first.start();
        List<Script> others =
                Stream.generate(() -> rig.call(1).start()).limit(4).toList();
        List<Runnable> hired = rig.threads.standIns.stream().skip(before).toList();
        seen.add(hired.size());
        rig.threads.standIns.remove(hired.get(0));
        hired.get(0).run();
        first.result();
        assertThat(others).noneMatch(other -> other.future.isDone());
    }

    @Test
    void aStandInThatHasFinishedMakesRoomForTheNextNestedCall() {
        rig.withThreads(1);
        Script outer = rig.call(1).running(item -> {
            rig.call(2)
                    .limit(2)
                    .running(inner -> seen.add(rig.threads.standIns.size()))
                    .start();
            rig.call(1).start().future.cancel(false);
            rig.call(1).play();
            assertThat(rig.starts).containsExactly("a0", "b0", "b1", "d0");
            assertThat(rig.engine.activeThreads()).isOne();
        });

        outer.play().result();
        assertThat(seen).containsExactly(0, 0);
    }

    @Test
    void aTopLevelCallNeverGetsAStandIn() {
        rig.withThreads(1);
        Script late = rig.call(1);

        rig.call(1)
                .running(item -> {
                    late.start();
                    seen.add(rig.threads.standIns.size());
                })
                .play();

        assertThat(seen).containsExactly(0);
        assertThat(late.result()).isEqualTo(upTo(1));
    }

    @ParameterizedTest
    @CsvSource({"false, no thread could be created", "true, bean-name rejected it"})
    void aCallThatIsLeftWithNoThreadFailsAndTheNextOneTriesAgain(boolean borrowed, String reason) {
        if (borrowed) {
            rig.borrowingThreads(1);
        } else {
            rig.withThreads(1);
        }
        rig.threads.refusing = true;

        Script refused = rig.call(1).start();

        assertThat(refused.failure()).hasMessageContaining(reason).hasCauseInstanceOf(RejectedExecutionException.class);
        assertThat(refused.states()).containsExactly(NOT_STARTED);
        rig.threads.refusing = false;
        assertThat(rig.call(1).play().result()).isEqualTo(upTo(1));
    }

    @Test
    void aRefusalFailsNoCallWhileAWorkerIsOnItsWayOrOneOfItsSlicesRuns() {
        Script first = rig.call(2).limit(2).start();
        rig.threads.refusing = true;
        Script second = rig.call(1).start();
        assertThat(second.future).isNotDone();
        second.future.cancel(false);

        rig.work();

        assertThat(first.result()).isEqualTo(upTo(2));
    }

    @Test
    void onlyACallThatHasHadAThreadMayWaitForABusyWorker() {
        Script served = rig.call(2).pending().play();
        Script fresh = rig.call(1);
        rig.call(1)
                .running(item -> {
                    rig.threads.refusing = true;
                    served.respond(0);
                    fresh.start();
                })
                .play();

        assertThat(served.started).containsExactly(0, 1);
        assertThat(fresh.states()).containsExactly(NOT_STARTED);
    }

    @Test
    void aCallThatCannotGetItsThreadBackFails() {
        Script call = rig.call(2).pending().play();
        rig.threads.refusing = true;

        call.respond(0);

        assertThat(call.states()).containsExactly(SUCCEEDED, NOT_STARTED);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void aNestedCallDoesNotWaitForTheWorkerThatWaitsForIt(int maxThreads) {
        rig.withThreads(maxThreads);
        Script outer = rig.call(1).running(item -> {
            rig.threads.refusing = true;
            assertThat(rig.call(1).start().states()).containsExactly(NOT_STARTED);
        });

        assertThat(outer.play().result()).isEqualTo(upTo(1));
    }

    @Test
    void aCallWaitsForABorrowedThreadThatIsLeavingAFinishedCallButNotForOneThatIsInASlice() {
        rig.borrowingThreads(2);
        Script duringSlice = rig.call(1);
        Script duringExit = rig.call(1);
        Script first = rig.call(1).running(item -> {
            rig.threads.refusing = true;
            duringSlice.start();
        });
        CompletableFuture<?> unused = first.start().future.thenRun(duringExit::start);

        rig.work();

        assertThat(duringSlice.states()).containsExactly(NOT_STARTED);
        assertThat(duringExit.result()).isEqualTo(upTo(1));
        assertThat(rig.call(1).start().states()).containsExactly(NOT_STARTED);
    }

    @Test
    void aWorkerThatIsAboutToRestStaysForACallThatHasJustCome() {
        rig.call(1).start().future.cancel(false);
        Worker worker = (Worker) rig.threads.workers.element();
        assertThat(rig.dispatcher().nextLane(worker)).isNull();

        Script late = rig.call(1).start();

        assertThat(rig.dispatcher().keeps(worker)).isTrue();
        assertThat(worker.called).isTrue();
        assertThat(rig.threads.workers).containsExactly(worker);
        rig.work();
        assertThat(late.result()).isEqualTo(upTo(1));
    }

    @Test
    void withNoKeepAliveAWorkerNeverRests() {
        rig.call(1).start().future.cancel(false);
        Worker worker = (Worker) rig.threads.workers.remove();

        assertThat(rig.dispatcher().keeps(worker)).isFalse();
    }

    @Test
    void aWorkerThatSpinsFindsACallThatIsWaiting() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        assertThat(rig.dispatcher().spinForWork()).isFalse();

        rig.call(1).start();

        assertThat(rig.dispatcher().spinForWork()).isTrue();
    }

    @Test
    void anIdleBorrowedWorkerIsCalledThoughAnotherWaitsInThePoolsQueue() {
        rig.borrowingThreads(8);
        List.of(rig.call(1).start(), rig.call(1).start()).forEach(call -> call.future.cancel(false));
        Worker idle = new Worker(rig.dispatcher(), 1);
        assertThat(rig.dispatcher().keeps(idle)).isTrue();
        rig.dispatcher().nextLane(idle);
        assertThat(idle.called).isFalse();
        assertThat(rig.dispatcher().retires(idle, false)).isFalse();

        rig.call(1).start();

        assertThat(idle.called).isTrue();
        assertThat(rig.dispatcher().retires(idle, true)).isFalse();
    }

    @Test
    void aCallThatWaitsForAPermitAsksForNoThreadUntilItIsWoken() {
        Script holder = rig.call(1).shared().pending().play();
        Script waiter = rig.call(2).shared().play();
        assertThat(waiter.status.waitingFor()).isEqualTo(RunningCall.Wait.SHARED_LIMIT);
        assertThat(holder.status.waitingFor()).isEqualTo(RunningCall.Wait.RUNNING_SLICES);
        assertThat(rig.engine.waitingCalls()).isZero();

        holder.respond(0);
        assertThat(rig.gate.waiting()).isOne();
        rig.work();

        assertThat(waiter.result()).isEqualTo(upTo(2));
    }

    @Test
    void callsTakeTurnsOnAPermit() {
        Script late = rig.call(2).shared();
        rig.call(3)
                .shared()
                .running(item -> {
                    if (item == 0) {
                        late.play();
                    }
                })
                .play();

        assertThat(rig.starts).containsExactly("b0", "a0", "b1", "a1", "b2");
    }

    @Test
    void aCallWithNoSliceLeftDoesNotQueueForAPermitAndOneThatEndsLeavesTheQueue() {
        rig.call(1).limit(2).shared().pending().play();
        assertThat(rig.gate.waiting()).isZero();

        rig.call(1).shared().play().future.cancel(false);

        assertThat(rig.gate.waiting()).isZero();
    }

    @Test
    void aNestedCallBorrowsThePermitOfItsNearestAncestorThatHasOne() {
        Script outer = rig.call(1)
                .shared()
                .running(item -> rig.call(1)
                        .running(middle -> rig.call(2).shared().play().result())
                        .play()
                        .result());

        assertThat(outer.play().result()).isEqualTo(upTo(1));
        assertThat(rig.starts).containsExactly("a0", "b0", "c0", "c1");
    }

    @Test
    void aFutureCallStartsOnFourThreadsAndGetsMoreOnlyWhenTheyStall() {
        rig.withThreads(5);
        Script call = rig.call(9).limit(9).pending().running(item -> {
            if (item == 3) {
                seen.add(rig.threads.workers.size());
                rig.threads.timer.advance(Duration.ofMillis(18));
                seen.add(rig.threads.workers.size());
                rig.threads.timer.advance(Duration.ofMillis(2));
                seen.add(rig.threads.workers.size());
            } else if (item < 3) {
                rig.step();
            }
        });

        assertThat(call.play().started).hasSize(9);
        assertThat(seen).containsExactly(0, 0, 1);
    }

    @Test
    void slicesOfOneKeyWaitForEachOtherAndHoldUpNoOtherKey() {
        Script call = rig.call(6).limit(6).keyed(2, item -> item == 4).pending().play();
        assertThat(call.started).containsExactly(0, 1, 4);

        call.respond(1, 4);
        rig.work();
        assertThat(call.started).containsExactly(0, 1, 4, 2);

        call.respond(0, 2, 3, 5);
        rig.work();
        assertThat(call.result()).isEqualTo(upTo(6));
    }

    @Test
    void aBusyKeyStaysBusyForItemsThatArriveLater() {
        Source source = new KeyedSource(slice -> "key", 1);
        source.release(2);
        source.finished(source.claim());

        source.release(4);

        assertThat(source.claim()).isOne();
        assertThat(source.claim()).isEqualTo(Source.NONE);
        source.finished(1);
        assertThat(source.claimed()).isEqualTo(2);
    }

    @Test
    void keysWithOneHashAreStillDifferentKeys() {
        Script call = rig.call(2)
                .limit(2)
                .keyed(1, List.of("Aa", "BB")::get)
                .pending()
                .play();

        assertThat(call.started).containsExactly(0, 1);
    }

    @Test
    void manyKeysAreNotComparedWithEachOther() {
        record Account(int number, List<Integer> comparisons) {
            @Override
            public boolean equals(Object other) {
                comparisons.add(number);
                return other instanceof Account account && account.number == number;
            }

            @Override
            public int hashCode() {
                return number;
            }
        }

        rig.call(100).keyed(1, item -> new Account(item, seen)).play().result();

        assertThat(seen).isEmpty();
    }

    @Test
    void slicesThatEndAtOnceKeepOneThreadSlotAndPermit() {
        Script blocking = rig.call(3).shared().play();
        Script completed = rig.call(3).pending();
        completed.respond(0, 1, 2);
        completed.play();

        assertThat(List.of(blocking.lanes, blocking.slots, completed.lanes, completed.slots))
                .containsOnly(1);
        assertThat(blocking.call().crew.openSlots()).isEmpty();
        assertThat(rig.call(3).runOnCaller().slots).isOne();
        rig.inTransaction = false;
        rig.engine.close();
        Script signalled = rig.call(3).subscribing();
        signalled.respond(0, 1, 2);
        assertThat(signalled.start().slots).isOne();
    }

    @Test
    void aCallAsksForNoStartUnderARateAfterItsLastSlice() {
        SteppedTimer timer = new SteppedTimer();
        rig.gate = new Gates(Map.of("db", new LocalPermitStore(1, Rate.parse("1/h"), timer)), timer).get("db");

        rig.call(1).shared().play().result();

        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void aCallThatHasStoppedPassesItsTurnOnAtOnce() {
        rig.gate.setConcurrency(2);
        Script stopping = rig.call(3).limit(3).shared().pending().play();
        Script next = rig.call(1).shared().play();

        stopping.fail(0, new Boom(0));
        rig.work();

        assertThat(next.result()).isEqualTo(upTo(1));
    }

    @Test
    void aStandInAsksForTheRestOfItsCallsThreads() {
        rig.borrowingThreads(8);

        rig.call(1)
                .running(item -> rig.call(2)
                        .limit(2)
                        .running(inner -> seen.add(rig.threads.workers.size()))
                        .play())
                .play();

        assertThat(seen).startsWith(1);
    }

    @Test
    void oneRefusalFailsAllTheCallsThatWaitedForThatThread() {
        rig.withThreads(1);
        List<Script> others = List.of(rig.call(1), rig.call(1));
        rig.threads.onWorker = worker -> {
            seen.add(1);
            others.stream().filter(other -> other.status == null).forEach(Script::start);
            throw new RejectedExecutionException();
        };

        rig.call(1).start().failure();

        assertThat(others).allMatch(other -> other.future.isCompletedExceptionally());
        assertThat(seen).hasSize(1);
    }

    @Test
    void aFutureCallGetsMoreThreadsAtTheFirstTickThatFindsItsOwnParked() throws InterruptedException {
        CountDownLatch release = new CountDownLatch(1);
        Semaphore entered = new Semaphore(0);
        Script call = rig.call(5).limit(5).pending().running(item -> {
            entered.release();
            await(release);
        });
        call.start();
        List<Background<?>> workers = new ArrayList<>();
        for (int worker = 0; worker < 4; worker++) {
            workers.add(Background.start(Executors.callable(rig::step)));
            entered.acquire();
        }
        eventually(() -> assertThat(call.call().crew.openSlots()).allMatch(Slot::isParked));
        assertThat(rig.threads.workers).isEmpty();

        rig.threads.timer.advance(Duration.ofMillis(2));

        assertThat(rig.threads.workers).hasSize(1);
        call.future.cancel(false);
        release.countDown();
        workers.forEach(Background::result);
    }
}
