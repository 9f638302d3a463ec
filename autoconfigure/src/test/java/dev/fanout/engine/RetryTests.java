package dev.fanout.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.engine.Fixtures.inTransaction;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetryTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Stepped stepped = new Stepped();
    private final Queue<Integer> attempts = new ConcurrentLinkedQueue<>();

    @AfterEach
    void nothingIsLeft() {
        stepped.assertIdle();
    }

    private static Plan retrying(Plan plan, int retries) {
        return plan.sharedLimit("db").overloadRetries(retries);
    }

    /** Refuses one item this many times. */
    private FanOut.Task<Integer, Integer, RuntimeException> refusing(int refused, int times) {
        return item -> {
            attempts.add(item);
            if (item == refused && Collections.frequency(attempts, item) <= times) {
                throw new OverloadException("try " + Collections.frequency(attempts, item));
            }
            return item;
        };
    }

    /** Lets time pass until the call has ended. */
    private <T> Background<T> run(Callable<T> call) {
        Background<T> caller = Background.start(call);
        eventually(() -> {
            stepped.advance(Duration.ofMillis(100));
            assertThat(caller.isDone()).isTrue();
        });
        return caller;
    }

    @Test
    void aRefusedSliceRunsAgainInItsPlaceAndIsHeardOfOnce() {
        assertThat(run(() -> retrying(stepped.fanOut.series(), 2).map(upTo(2), refusing(0, 2)))
                        .result())
                .isEqualTo(upTo(2));

        assertThat(attempts).containsExactly(0, 0, 0, 1);
        assertThat(stepped.events).containsExactly("0 started", "0 SUCCEEDED", "1 started", "1 SUCCEEDED");
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void theLastTrysExceptionFollowsThePolicy() {
        Plan plan = retrying(stepped.fanOut.limited(1), 2);
        assertThat(run(() -> plan.map(upTo(2), refusing(0, 9))).failure()).hasMessage("try 3");

        attempts.clear();
        assertThat(run(() -> plan.onFailure(SKIP).map(upTo(2), refusing(0, 9))).result())
                .isEqualTo(List.of(1));
        assertThat(warnings.exceptions())
                .singleElement()
                .extracting(Throwable::getMessage)
                .isEqualTo("try 3");
    }

    @Test
    void otherFailuresAreNotRetried() {
        assertThatThrownBy(() -> retrying(stepped.fanOut.limited(1), 2).map(upTo(1), item -> {
                    attempts.add(item);
                    return Boom.at(item, 0);
                }))
                .isInstanceOf(Boom.class);
        assertThat(attempts).hasSize(1);
    }

    @Test
    void aRetryHasAFreshCopyOfItsItemsAndHoldsNoThreadOrPermitMeanwhile() {
        Background<List<Integer>> caller =
                Background.start(() -> retrying(stepped.fanOut.limited(2), 1).mapBatches(upTo(2), 2, batch -> {
                    if (attempts.isEmpty()) {
                        attempts.add(batch.removeFirst());
                        throw new OverloadException(Duration.ofSeconds(7), null);
                    }
                    return batch;
                }));
        eventually(() -> assertThat(List.of(attempts.size(), stepped.engine.activeThreads(), stepped.db.inFlight()))
                .containsExactly(1, 0, 0));

        assertThat(run(caller::result).result()).isEqualTo(upTo(2));
    }

    @Test
    void aRetryKeepsItsPlaceUnderItsKey() {
        Plan plan = retrying(stepped.fanOut.limited(4), 3).key((Integer item) -> item % 2);

        assertThat(run(() -> plan.map(upTo(6), refusing(2, 2))).result()).isEqualTo(upTo(6));

        assertThat(attempts).filteredOn(item -> item % 2 == 0).containsExactly(0, 2, 2, 2, 4);
    }

    @Test
    void underStopOnlyARefusedSliceBeforeTheFailureRunsAgain() {
        CountDownLatch all = new CountDownLatch(3);
        Background<?> caller =
                Background.start(() -> retrying(stepped.fanOut.limited(3), 1).map(upTo(3), item -> {
                    attempts.add(item);
                    meet(all);
                    if (item != 1 && Collections.frequency(attempts, item) == 1) {
                        throw new OverloadException("busy");
                    }
                    return Boom.at(item, 1);
                }));
        eventually(() -> assertThat(stepped.events).contains("1 FAILED", "2 CANCELLED"));

        assertThat(run(caller::failure).result()).isInstanceOf(Boom.class);
        assertThat(attempts).containsExactlyInAnyOrder(0, 1, 2, 0);
    }

    @Test
    void aFutureIsRetriedToo() {
        FanOut.Task<Integer, Integer, RuntimeException> task = refusing(1, 2);
        CompletableFuture<List<Integer>> result = retrying(stepped.fanOut.limited(2), 2)
                .mapAsync(upTo(3), item -> CompletableFuture.supplyAsync(() -> task.apply(item), Fixtures.ELSEWHERE));

        assertThat(run(result::join).result()).isEqualTo(upTo(3));
    }

    @Test
    void nothingIsRetriedInAJoinedTransaction() {
        inTransaction(() -> {
            assertThatThrownBy(() -> retrying(stepped.fanOut.limited(2), 2).map(upTo(2), refusing(0, 1)))
                    .isInstanceOf(OverloadException.class);
        });
        assertThat(warnings.messages()).singleElement().asString().contains("with no overloadRetries");
    }

    @Test
    void aTimeoutNamesTheSharedLimitThatTheCallWasWaitingFor() {
        Duration timeout = Duration.ofSeconds(7);
        stepped.db.pause(Duration.ofSeconds(9));
        Background<?> caller = Background.start(() ->
                stepped.fanOut.limited(2).sharedLimit("db").timeout(timeout).map(upTo(2), item -> item));
        eventually(() -> assertThat(stepped.db.waiting()).isOne());

        stepped.advance(timeout);

        assertThat(caller.failure()).hasMessageContaining("timeout of 7s while it waited for the shared limit 'db'");
    }

    @Test
    void aPlanRefusesSettingsThatCannotWork() {
        Plan plan = stepped.fanOut.limited(2);
        assertThatThrownBy(() -> plan.overloadRetries(-1)).hasMessageContaining("at least 0");
        assertThatThrownBy(() -> plan.hedges(-1)).hasMessageContaining("at least 0");
        assertThatThrownBy(() -> plan.batchWeight(-1)).hasMessageContaining("at least 0");
        assertThatThrownBy(() -> plan.key(item -> item, 0)).hasMessageContaining("at least 1");
        Map<Plan, String> fixes = Map.of(
                plan.overloadRetries(1), "sharedLimit(name)",
                plan.batchWeight(5), "needs a weight",
                plan.hedges(1).key(item -> item), "Remove the hedges",
                plan.hedges(1).transaction(TransactionPolicy.FENCE), "Remove the hedges",
                stepped.fanOut.series().hedges(1), "Remove the hedges");
        fixes.forEach((refused, fix) ->
                assertThatThrownBy(() -> refused.map(upTo(1), attempts::add)).hasMessageContaining(fix));
        assertThatThrownBy(() -> plan.key(item -> item).mapBatches(upTo(2), 2, batch -> batch))
                .hasMessageContaining("only one key");
        assertThat(attempts).isEmpty();
    }

    @Test
    void aPlanEndsItsBatchesByWeight() {
        Plan plan = stepped.fanOut.limited(2).weight(String::length).batchWeight(3);
        List<String> words = List.of("a", "bb", "c", "dddd", "e");

        assertThat(plan.mapBatches(words, 9, batch -> List.of(String.join("+", batch))))
                .containsExactly("a+bb", "c", "dddd", "e");
        assertThat(plan.mapBatches(words.stream(), 9, batch -> List.of(batch.size())))
                .containsExactly(2, 1, 1, 1);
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
        CountDownLatch release = new CountDownLatch(1);
        Plan plan = stepped.fanOut.limited(2).sharedLimit("db").overloadRetries(1);
        Background<?> caller = Background.start(() -> plan.map(upTo(3), item -> {
            meet(both);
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
            throw new OverloadException(Duration.ofSeconds(7), null);
        }));

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(stepped.events).contains("0 FAILED", "1 FAILED");
    }
}
