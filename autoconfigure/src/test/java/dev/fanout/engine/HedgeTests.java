package dev.fanout.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Plan;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HedgeTests {

    private static final Duration USUAL = Duration.ofMillis(10);
    private static final Duration SLOW = USUAL.multipliedBy(3).dividedBy(2);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Stepped stepped = new Stepped();
    private final Plan plan = stepped.fanOut.limited(3).hedges(2);
    private final CountDownLatch release = new CountDownLatch(1);
    private final AtomicInteger attempts = new AtomicInteger();

    /** What each attempt does, by its number. */
    private volatile FanOut.Task<Integer, Integer, RuntimeException> behaviour;

    /** One lambda, so that all calls share one history. */
    private final FanOut.Task<Integer, Integer, RuntimeException> task =
            item -> behaviour.apply(attempts.getAndIncrement());

    @AfterEach
    void nothingIsLeft() {
        release.countDown();
        stepped.assertIdle();
    }

    private void warmUp(int slices) {
        behaviour = attempt -> {
            stepped.advance(USUAL);
            return attempt;
        };
        stepped.fanOut.limited(1).hedges(2).map(upTo(slices), task);
        stepped.assertIdle();
        stepped.events.clear();
        attempts.set(0);
    }

    private int straggle() {
        awaitIgnoringInterrupts(release);
        return -1;
    }

    private Background<List<Integer>> start(
            Plan plan, int items, FanOut.Task<Integer, Integer, RuntimeException> behaviour) {
        this.behaviour = behaviour;
        return Background.start(() -> plan.map(upTo(items), task));
    }

    private void startTwoHedges() {
        for (int started : List.of(1, 2)) {
            eventually(() -> assertThat(attempts).hasValue(started));
            stepped.expire(1, SLOW);
        }
    }

    /** Lets every slot that is woken for a hedge decide whether to start one. */
    private void awaitThreads(int threads) {
        eventually(() -> assertThat(List.of(stepped.engine.waitingCalls(), stepped.engine.activeThreads()))
                .containsExactly(0, threads));
    }

    @Test
    void theFirstSuccessWinsAndTheOthersAreInterruptedButNotAwaited() {
        warmUp(64);
        CountDownLatch interrupted = new CountDownLatch(2);
        Background<List<Integer>> caller = start(plan.sharedLimit("db"), 1, attempt -> {
            if (attempt == 2) {
                return attempt;
            }
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            interrupted.countDown();
            return straggle();
        });

        startTwoHedges();

        assertThat(caller.result()).containsExactly(2);
        await(interrupted);
        assertThat(stepped.db.inFlight()).isEqualTo(2);
        assertThat(stepped.events).containsExactly("0 started", "0 SUCCEEDED");
    }

    @Test
    void aStragglerAmongAMethodsFirstSlicesIsHedgedOnceTheOthersHaveEarnedIt() {
        Background<List<Integer>> caller = start(plan, 40, attempt -> attempt == 0 ? straggle() : attempt);

        eventually(() -> {
            stepped.advance(SLOW);
            assertThat(caller.isDone()).isTrue();
        });

        assertThat(caller.result()).hasSize(40).doesNotContain(-1);
    }

    @Test
    void aFailedAttemptWaitsForThoseStillRunning() {
        warmUp(64);
        Background<List<Integer>> caller = start(plan, 1, attempt -> attempt == 0 ? straggle() : Boom.at(attempt, 1));
        eventually(() -> assertThat(attempts).hasValue(1));

        stepped.expire(1, SLOW);
        eventually(() -> assertThat(attempts).hasValue(2));
        awaitThreads(1);
        release.countDown();

        assertThat(caller.result()).containsExactly(-1);
    }

    @Test
    void aSliceFailsWhenAllItsAttemptsHave() {
        warmUp(64);
        CountDownLatch both = new CountDownLatch(2);
        Background<?> caller = start(plan, 1, attempt -> {
            meet(both);
            throw new Boom(attempt);
        });
        eventually(() -> assertThat(attempts).hasValue(1));

        stepped.expire(1, SLOW);

        assertThat(caller.failure()).isInstanceOf(Boom.class);
        assertThat(stepped.events).containsExactly("0 started", "0 FAILED");
    }

    @ParameterizedTest
    @CsvSource({"no history, 0, 1, 9", "no budget, 16, 1, 9", "no slot, 64, 3, 9", "no permit, 64, 2, 2"})
    void noHedgeStartsWith(String lack, int history, int items, int permits) {
        warmUp(history);
        stepped.db.setConcurrency(permits);
        Background<List<Integer>> caller = start(plan.sharedLimit("db"), items, attempt -> straggle());
        eventually(() -> assertThat(attempts).hasValue(items));

        stepped.advance(SLOW);
        awaitThreads(items);

        assertThat(attempts).as(lack).hasValue(items);
        release.countDown();
        assertThat(caller.result()).hasSize(items);
    }

    @Test
    void hedgesAllButStopWhileTheyDoNotWin() {
        warmUp(480);
        int hedges = 0;
        for (int call = 0; call < 12; call++) {
            attempts.set(0);
            CountDownLatch itemIsDone = new CountDownLatch(1);
            Background<?> caller = start(plan, 1, attempt -> {
                await(attempt == 0 ? itemIsDone : release);
                return attempt;
            });
            eventually(() -> assertThat(attempts).hasValue(1));
            stepped.expire(1, SLOW);
            eventually(() -> assertThat(List.of(stepped.engine.waitingCalls(), stepped.engine.activeThreads()))
                    .containsExactly(0, attempts.get()));
            itemIsDone.countDown();
            caller.result();
            stepped.assertIdle();
            hedges += attempts.get() - 1;
        }

        assertThat(hedges).isBetween(4, 5);
    }

    @Test
    void hedgesGoOnWhileTheyWinAndAreCounted() {
        warmUp(480);
        for (int call = 0; call < 8; call++) {
            attempts.set(0);
            CountDownLatch hedgeWon = new CountDownLatch(1);
            Background<List<Integer>> caller = start(plan, 1, attempt -> {
                if (attempt == 0) {
                    awaitIgnoringInterrupts(hedgeWon);
                }
                return attempt;
            });
            eventually(() -> assertThat(attempts).hasValue(1));
            CallStatus status = stepped.engine.runningCalls().getFirst().status();
            stepped.expire(1, SLOW);

            assertThat(caller.result()).containsExactly(1);
            assertThat(List.of(status.hedges(), status.retries())).containsExactly(1L, 0L);
            hedgeWon.countDown();
            stepped.assertIdle();
        }
    }

    @Test
    void aHedgeThatFoundNoPermitStartsOnceThereIsOne() {
        warmUp(64);
        stepped.db.setConcurrency(1);
        Background<List<Integer>> caller =
                start(plan.sharedLimit("db"), 1, attempt -> attempt == 0 ? straggle() : attempt);
        eventually(() -> assertThat(attempts).hasValue(1));
        stepped.expire(1, SLOW);
        stepped.expire(1, Duration.ofMillis(5));
        eventually(() -> assertThat(stepped.timer.pending()).contains(SLOW));

        stepped.db.setConcurrency(2);
        stepped.expire(1, SLOW);

        assertThat(caller.result()).containsExactly(1);
    }

    @Test
    void aSliceTimeoutEndsTheHedgesOfItsSliceToo() {
        warmUp(64);
        CountDownLatch interrupted = new CountDownLatch(2);
        Duration timeout = SLOW.plusMillis(1);
        Background<?> caller = start(plan.sliceTimeout(timeout), 1, _ -> {
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            interrupted.countDown();
            return straggle();
        });
        eventually(() -> assertThat(attempts).hasValue(1));
        stepped.expire(1, SLOW);
        eventually(() -> assertThat(attempts).hasValue(2));

        stepped.advance(timeout.minus(SLOW));

        assertThat(caller.failure()).isInstanceOf(FanOutTimeoutException.class);
        await(interrupted);
        assertThat(stepped.events).containsExactly("0 started", "0 FAILED");
    }

    @Test
    void ofWhatTheLosersThrowOnlyAnErrorIsLogged() {
        warmUp(64);
        Background<List<Integer>> caller = start(plan, 1, attempt -> {
            if (attempt < 2) {
                straggle();
            }
            if (attempt == 0) {
                throw new LinkageError();
            }
            return Boom.at(attempt, 1);
        });
        startTwoHedges();
        assertThat(caller.result()).containsExactly(2);

        release.countDown();

        stepped.assertIdle();
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(LinkageError.class);
    }
}
