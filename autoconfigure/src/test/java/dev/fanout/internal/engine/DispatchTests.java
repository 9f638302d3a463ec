package dev.fanout.internal.engine;

import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How many threads a call asks for, which call gets the next, and what happens when there is none. */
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
        assertThat(calls.get(3).view.waitingFor()).isEqualTo(RunningCall.Wait.THREAD);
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
    void aCallThatWaitsForAPermitAsksForNoThreadUntilItIsWoken() {
        Script holder = rig.call(1).shared().pending().play();
        Script waiter = rig.call(2).shared().play();
        assertThat(waiter.view.waitingFor()).isEqualTo(RunningCall.Wait.SHARED_LIMIT);
        assertThat(holder.view.waitingFor()).isEqualTo(RunningCall.Wait.RUNNING_SLICES);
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
}
