package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.SharedLimits;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.App;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StreamResultTests {

    @RegisterExtension
    static final App app = new App(Map.of("fanout.limits.db.concurrency", 2), Streams.class, Endings.class);

    private static final List<Integer> HUNDRED = upTo(100);

    private final Streams streams = app.bean(Streams.class);
    private final Engine engine = app.bean(Engine.class);
    private final Plan plan = app.bean(FanOut.class).limited(2);
    private final Cursor cursor = new Cursor();
    private final AtomicInteger started = new AtomicInteger();

    private Stream<Integer> counted(int item) {
        started.incrementAndGet();
        return Stream.of(item);
    }

    @Test
    void aSliceThatFailsPartWayDeliversItsEarlierElementsFirst() {
        List<Integer> read = new ArrayList<>();
        Stream<Integer> results = streams.eager(
                List.of(10, 20, 30), n -> Stream.of(n, n + 1, n + 2).map(each -> Boom.at(each, 22)));

        assertThatThrownBy(() -> results.forEach(read::add)).isInstanceOf(Boom.class);

        assertThat(read).containsExactly(10, 11, 12, 20, 21);
    }

    private void awaitNoThreadOrPermit() {
        Apps.eventually(() -> {
            assertThat(engine.waitingCalls()).isZero();
            assertThat(engine.activeThreads()).isZero();
            assertThat(app.bean(SharedLimits.class).get("db").inFlight()).isZero();
        });
    }

    @Test
    void nothingStartsBeforeTheFirstPull() {
        Stream<Integer> results = streams.lazy(cursor.endless(), this::counted);

        assertThat(engine.runningCalls()).isEmpty();
        results.close();

        assertThat(started).hasValue(0);
        assertThat(cursor.pulled()).isZero();
        assertThat(cursor.closings()).isOne();
    }

    @Test
    void refillingPausesAtFourUndeliveredSlicesPerSlot() {
        for (Function<Function<Integer, Stream<Integer>>, Stream<Integer>> method : bothKindsOfInput()) {
            started.set(0);
            CountDownLatch head = new CountDownLatch(1);
            AtomicReference<Thread> readingThread = new AtomicReference<>();
            Stream<Integer> results = method.apply(n -> {
                Stream<Integer> result = counted(n);
                if (n == 0) {
                    Latches.await(head);
                }
                return result;
            });
            Background<List<Integer>> reader = Background.start(() -> {
                readingThread.set(Thread.currentThread());
                return results.toList();
            });

            Apps.eventually(() -> {
                assertThat(started).hasValue(4 * 2);
                assertThat(engine.activeThreads()).isOne();
                assertThat(readingThread.get().getState()).isEqualTo(Thread.State.WAITING);
            });
            head.countDown();

            assertThat(reader.result()).isEqualTo(HUNDRED);
        }
    }

    private List<Function<Function<Integer, Stream<Integer>>, Stream<Integer>>> bothKindsOfInput() {
        return List.of(body -> streams.eager(HUNDRED, body), body -> streams.lazy(cursor.upTo(100), body));
    }

    @Test
    void aStreamThatNobodyReadsOnHoldsNoThreadOrPermit() {
        try (Stream<Integer> results = streams.eager(HUNDRED, this::counted)) {
            assertThat(results.iterator().next()).isZero();

            Apps.eventually(() -> assertThat(started).hasValue(1 + 4 * 2));
            awaitNoThreadOrPermit();
            assertThat(started).hasValue(1 + 4 * 2);
        }
    }

    @Test
    void aSlicesOwnStreamIsReadAndClosedInItsSlot() {
        Queue<String> threads = new ConcurrentLinkedQueue<>();
        Runnable note = () -> threads.add(Thread.currentThread().getName());

        Stream<Integer> results = streams.eager(
                List.of(1, 2),
                n -> Stream.of(n, null)
                        .map(each -> {
                            note.run();
                            return each;
                        })
                        .onClose(note));

        assertThat(results).containsExactly(1, null, 2, null);
        assertThat(threads).hasSize(6).allMatch(name -> name.startsWith("fanout-"));
    }

    @Test
    void onlyTheConsumerPullsTheInputEvenOfAParallelStream() {
        Stream<Integer> results = streams.lazy(cursor.upTo(100), Stream::of);

        Thread reader = Background.start(() -> {
                    assertThat(results.parallel().toList()).isEqualTo(HUNDRED);
                    return Thread.currentThread();
                })
                .result();

        assertThat(cursor.readers()).containsExactly(reader);
    }

    @Test
    void aSeriesRunsEachSliceOnItsReadersThreadAsItIsAskedFor() {
        try (Stream<Thread> results = streams.series(cursor.endless())) {
            assertThat(results.limit(3)).hasSize(3).containsOnly(Thread.currentThread());
        }

        assertThat(cursor.pulled()).isEqualTo(3);
    }

    @Test
    void stopDeliversWhatCameBeforeTheFailureAndThenThrowsIt() {
        List<Integer> read = new ArrayList<>();

        assertThatExceptionOfType(Boom.class)
                .isThrownBy(() -> plan.stream(HUNDRED, n -> Boom.at(n, 3, 4)).forEach(read::add))
                .withMessage("3");

        assertThat(read).containsExactly(0, 1, 2);
    }

    @Test
    void aSlicesElementsComeBeforeItsFailure() {
        List<Integer> read = new ArrayList<>();
        Stream<Integer> results = streams.eager(
                List.of(0, 10, 20), n -> Stream.of(n, n + 1, n + 2).map(each -> Boom.at(each, 12)));

        assertThatExceptionOfType(Boom.class).isThrownBy(() -> results.forEach(read::add));

        assertThat(read).containsExactly(0, 1, 2, 10, 11);
    }

    @Test
    void cancelInterruptsAnEarlierSliceAndThrows() {
        CountDownLatch running = new CountDownLatch(2);
        Stream<Integer> results = plan.onFailure(FailurePolicy.CANCEL).stream(HUNDRED, n -> {
            Latches.meet(running);
            Boom.at(n, 1);
            new CountDownLatch(1).await();
            return n;
        });

        assertThatExceptionOfType(Boom.class).isThrownBy(results::toList);
    }

    @Test
    void skipLeavesFailedSlicesOut() {
        Plan skipping = plan.onFailure(FailurePolicy.SKIP);

        assertThat(skipping.stream(List.of(0, 1, 2, 3), n -> Boom.at(n, 0, 3))).containsExactly(1, 2);
        assertThat(skipping.stream(cursor.upTo(4), n -> Boom.at(n, 0, 3))).containsExactly(1, 2);
    }

    @Test
    void collectDeliversEverySuccessAndThenThrowsAReportWithoutThem() {
        List<Integer> read = new ArrayList<>();

        FanOutException failure = catchThrowableOfType(
                FanOutException.class, () -> streams.collect(List.of(0, 1, 2)).forEach(read::add));

        assertThat(read).containsExactly(0, 2);
        assertThat(failure).hasCauseInstanceOf(Boom.class);
        assertThat(failure.report().outcomes())
                .extracting(Outcome::state, Outcome::value)
                .containsExactly(
                        tuple(Outcome.State.SUCCEEDED, null),
                        tuple(Outcome.State.FAILED, null),
                        tuple(Outcome.State.SUCCEEDED, null));
    }

    @Test
    void aFailureOfTheInputComesAfterTheResultsBeforeIt() {
        List<Integer> read = new ArrayList<>();

        assertThatExceptionOfType(Boom.class)
                .isThrownBy(() -> streams.lazy(cursor.endless().map(n -> Boom.at(n, 3)), Stream::of)
                        .forEach(read::add));

        assertThat(read).containsExactly(0, 1, 2);
    }

    @Test
    void closingStartsNothingMoreAndLetsRunningSlicesFinish() {
        CountDownLatch running = new CountDownLatch(2);
        CountDownLatch go = new CountDownLatch(1);
        Queue<Integer> finished = new ConcurrentLinkedQueue<>();
        Stream<Integer> results = streams.eager(HUNDRED, n -> {
            running.countDown();
            Latches.await(go);
            finished.add(n);
            return Stream.of(n);
        });
        Background<List<Integer>> reader = Background.start(results::toList);
        Latches.await(running);

        results.close();

        assertThat(reader.failure()).isInstanceOf(CancellationException.class);
        assertThat(app.bean(SharedLimits.class).get("db").inFlight()).isEqualTo(2);
        go.countDown();
        app.assertIdle();
        assertThat(finished).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void aReaderThatThrowsEndsTheCall() {
        try (Stream<Integer> results = streams.eager(HUNDRED, this::counted)) {
            assertThatExceptionOfType(Boom.class).isThrownBy(() -> results.forEach(n -> Boom.at(n, 0)));

            app.assertIdle();
            assertThat(started).hasValueLessThanOrEqualTo(1 + 4 * 2);
        }
    }

    @Test
    void findFirstOnAnEndlessInputEndsAndTheDroppedStreamLeavesNothing() {
        Queue<Throwable> endings = app.bean(Endings.class).failures;
        endings.clear();

        assertThat(streams.lazy(cursor.endless(), Stream::of)
                        .filter(n -> n == 20)
                        .findFirst())
                .contains(20);

        awaitNoThreadOrPermit();
        assertThat(cursor.pulled()).isLessThanOrEqualTo(21 + 4 * 2);
        Apps.eventually(() -> {
            System.gc();
            assertThat(engine.runningCalls()).isEmpty();
            assertThat(endings).hasAtLeastOneElementOfType(CancellationException.class);
        });
    }

    @Test
    void aTimeoutIsThrownToTheReader() {
        Stream<Integer> results = plan.timeout(Duration.ofMillis(50)).stream(HUNDRED, n -> {
            new CountDownLatch(1).await();
            return n;
        });

        assertThatExceptionOfType(FanOutTimeoutException.class).isThrownBy(results::toList);
    }

    @Test
    void aTimeoutThatPassesWhileTheReaderIsAwayIsNotAnEarlyEnd() {
        Stream<Integer> results = plan.timeout(Duration.ofMillis(200)).stream(HUNDRED, n -> n);

        assertThatExceptionOfType(FanOutTimeoutException.class)
                .isThrownBy(() -> results.forEach(n -> app.assertIdle()));
    }

    @Test
    void aSliceTimeoutCoversTheReadingOfTheSlicesOwnStream() {
        assertThatExceptionOfType(FanOutTimeoutException.class)
                .isThrownBy(() -> streams.stuck(List.of(1)).toList())
                .withMessageContaining("sliceTimeout");
    }

    @Test
    void anInterruptedReaderInterruptsAndAwaitsTheSlices() {
        CountDownLatch running = new CountDownLatch(2);
        AtomicInteger ended = new AtomicInteger();
        Stream<Integer> results = plan.stream(HUNDRED, n -> {
            try {
                running.countDown();
                new CountDownLatch(1).await();
                return n;
            } finally {
                ended.incrementAndGet();
            }
        });
        Background<Tuple> reader = Background.start(
                () -> tuple(catchThrowable(results::toList).getClass(), ended.get(), Thread.interrupted()));
        Latches.await(running);

        reader.interrupt();

        assertThat(reader.result()).isEqualTo(tuple(FanOutException.class, 2, true));
    }

    @Test
    void anInterruptAfterTheLastSliceHasEndedGivesNoShortResult() {
        Iterator<Integer> results = streams.eager(List.of(0, 1, 2), Stream::of).iterator();
        assertThat(results.next()).isZero();
        app.assertIdle();

        Thread.currentThread().interrupt();
        Throwable failure = catchThrowable(results::hasNext);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).isInstanceOf(FanOutException.class).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void oneStreamOfResultsCanBeTheLazyInputOfAnother() {
        try (Stream<Integer> results = streams.lazy(streams.lazy(cursor.endless(), Stream::of), n -> Stream.of(-n))) {
            assertThat(results.limit(3)).containsExactly(0, -1, -2);
        }

        assertThat(cursor.closings()).isOne();
    }

    static class Endings implements FanOutListener {

        final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

        @Override
        public void callFinished(FanOutCall call, Throwable failure) {
            if (failure != null) {
                failures.add(failure);
            }
        }
    }

    static class Streams {

        @Limited(value = 2, sharedLimit = "db")
        Stream<Integer> eager(List<Integer> items, Function<Integer, Stream<Integer>> body) {
            return body.apply(items.get(0));
        }

        @Limited(value = 2, sharedLimit = "db")
        Stream<Integer> lazy(Stream<Integer> items, Function<Integer, Stream<Integer>> body) {
            return items.flatMap(body);
        }

        @Series
        Stream<Thread> series(Stream<Integer> items) {
            return items.map(n -> Thread.currentThread());
        }

        @Limited(value = 2, onFailure = FailurePolicy.COLLECT)
        Stream<Integer> collect(List<Integer> items) {
            return items.stream().map(n -> Boom.at(n, 1));
        }

        @Limited(value = 2, sliceTimeout = "50ms")
        Stream<Integer> stuck(List<Integer> items) {
            return items.stream().map(n -> {
                Latches.await(new CountDownLatch(1));
                return n;
            });
        }
    }
}
