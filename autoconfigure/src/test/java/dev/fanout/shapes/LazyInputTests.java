package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LazyInputTests {

    @RegisterExtension
    static final App app = new App(Lazy.class);

    private final Lazy lazy = app.bean(Lazy.class);
    private final Cursor cursor = new Cursor();

    @Test
    void onlyTheCallerPullsAndAtMostOneSliceAhead() {
        CountDownLatch running = new CountDownLatch(3);
        CountDownLatch go = new CountDownLatch(1);
        AtomicInteger finished = new AtomicInteger();
        AtomicInteger mostInHand = new AtomicInteger();
        Stream<Integer> items = cursor.upTo(200).map(n -> {
            mostInHand.accumulateAndGet(n + 1 - finished.get(), Math::max);
            return n;
        });

        Background<Thread> caller = Background.start(() -> {
            List<Integer> results = lazy.pairs(items, n -> {
                running.countDown();
                Latches.await(go);
                finished.incrementAndGet();
                return n;
            });
            assertThat(results).isEqualTo(upTo(200));
            return Thread.currentThread();
        });
        Latches.await(running);
        Apps.eventually(() -> assertThat(cursor.pulled()).isEqualTo((3 + 1) * 2));
        go.countDown();

        Thread callingThread = caller.result();
        assertThat(mostInHand).hasValue((3 + 1) * 2);
        assertThat(cursor.readers()).containsExactly(callingThread);
    }

    @Test
    void aSlotIsRefilledHoweverSlowAnEarlierSliceIs() {
        CountDownLatch lastRan = new CountDownLatch(1);

        List<Integer> results = lazy.pairs(cursor.upTo(100), n -> {
            if (n == 0) {
                Latches.await(lastRan);
            } else if (n == 99) {
                lastRan.countDown();
            }
            return n;
        });

        assertThat(results).hasSize(100).isSorted();
    }

    @Test
    void aSeriesPullsNothingAhead() {
        assertThat(lazy.series(() -> cursor.upTo(3).iterator(), n -> cursor.pulled()))
                .containsExactly(1, 2, 3);
    }

    @Test
    void aFailureEndsThePullingAndClosesTheInput() {
        assertThatExceptionOfType(Boom.class).isThrownBy(() -> lazy.pairs(cursor.endless(), n -> Boom.at(n, 5)));

        assertThat(cursor.closings()).isOne();
    }

    @Test
    void aStreamIsClosedOnceItsCallHasSucceeded() {
        assertThat(lazy.pairs(cursor.upTo(5), n -> cursor.closings()))
                .hasSize(5)
                .containsOnly(0);

        assertThat(cursor.closings()).isOne();
    }

    @ParameterizedTest
    @EnumSource(FailurePolicy.class)
    void whatTheInputThrowsIsRethrownOnceRunningSlicesHaveFinished(FailurePolicy policy) {
        Boom broken = new Boom("input");
        CountDownLatch thrown = new CountDownLatch(1);
        Queue<Integer> finished = new ConcurrentLinkedQueue<>();
        Stream<Integer> items = cursor.endless().map(n -> {
            if (n == 2) {
                thrown.countDown();
                throw broken;
            }
            return n;
        });
        Plan plan = app.bean(FanOut.class).limited(3).onFailure(policy);

        assertThatThrownBy(() -> plan.forEach(items, n -> {
                    Latches.await(thrown);
                    finished.add(n);
                }))
                .isSameAs(broken);

        assertThat(finished).containsExactlyInAnyOrder(0, 1);
        assertThat(cursor.closings()).isOne();
    }

    @Test
    void itemsThatCameBeforeTheInputsFailureStillRun() {
        Queue<Integer> ran = new ConcurrentLinkedQueue<>();

        assertThatExceptionOfType(Boom.class)
                .isThrownBy(() -> lazy.pairs(cursor.endless().map(n -> Boom.at(n, 3)), ran::add));

        assertThat(ran).containsExactlyInAnyOrder(0, 1, 2);
    }

    @Test
    void anIterableThatCannotBeOpenedFailsTheCall() {
        Iterable<Integer> closed = () -> {
            throw new Boom("closed");
        };

        assertThatExceptionOfType(Boom.class).isThrownBy(() -> lazy.series(closed, n -> n));
    }

    @Test
    void aTimeoutDoesNotWaitForASlowInputToFillABatch() {
        assertThatExceptionOfType(FanOutTimeoutException.class)
                .isThrownBy(() -> lazy.hugeBatches(cursor.endless().map(n -> {
                    LockSupport.parkNanos(1_000_000);
                    return n;
                })));
    }

    @Test
    void anEmptyOrNullStreamCallsTheMethodOnce() {
        assertThat(lazy.describe(Stream.empty())).containsExactly("[]");
        assertThat(lazy.describe(null)).containsExactly("null");
    }

    @Test
    void aFutureMethodReadsTheInputWholeAtTheCall() {
        CompletableFuture<Void> go = new CompletableFuture<>();

        CompletableFuture<List<Integer>> results = lazy.future(cursor.upTo(20), go);

        assertThat(cursor.pulled()).isEqualTo(20);
        assertThat(cursor.closings()).isOne();
        assertThat(cursor.readers()).containsExactly(Thread.currentThread());
        go.complete(null);
        assertThat(results.join()).hasSize(20).isSorted();
    }

    @Test
    void aReportOfKeptResultsHasEverySlice() {
        FanOutException failure = catchThrowableOfType(FanOutException.class, () -> lazy.collect(cursor.upTo(5)));

        assertThat(failure.report().outcomes())
                .extracting(Outcome::index, Outcome::items, Outcome::state, Outcome::value)
                .containsExactly(
                        tuple(0L, List.of(0, 1), Outcome.State.SUCCEEDED, List.of(0, 1)),
                        tuple(2L, List.of(2, 3), Outcome.State.FAILED, null),
                        tuple(4L, List.of(4), Outcome.State.SUCCEEDED, List.of(4)));
    }

    static class Lazy {

        @Limited(value = 3, batchSize = 2)
        <R> List<R> pairs(Stream<Integer> items, Function<Integer, R> body) {
            return items.map(body).toList();
        }

        @Series
        List<Integer> series(Iterable<Integer> items, UnaryOperator<Integer> body) {
            return List.of(body.apply(items.iterator().next()));
        }

        @Parallel(batchSize = 1_000_000, timeout = "50ms")
        void hugeBatches(Stream<Integer> items) {
            throw new AssertionError("No batch fills up in time");
        }

        @Parallel
        List<String> describe(Stream<Integer> items) {
            return List.of(items == null ? "null" : items.toList().toString());
        }

        @Limited(2)
        CompletableFuture<List<Integer>> future(Stream<Integer> items, CompletableFuture<Void> go) {
            return go.thenApply(_ -> items.toList());
        }

        @Parallel(batchSize = 2, onFailure = FailurePolicy.COLLECT)
        List<Integer> collect(Stream<Integer> items) {
            return items.map(n -> Boom.at(n, 3)).toList();
        }
    }
}
