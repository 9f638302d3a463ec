package dev.fanout.internal.engine;

import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.internal.engine.Delivery.Status.END;
import static dev.fanout.internal.engine.Delivery.Status.NOT_YET;
import static dev.fanout.internal.engine.Delivery.Status.READY;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How far a call runs ahead of the reader of its results, and how far its lazy input is pulled. */
@Timeout(60)
class DeliveryTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<Throwable> ends = new ArrayList<>();

    @Test
    void fourSlicesASlotRunAheadAndEachThatIsTakenReleasesOneMore() {
        Script call = rig.call(20).limit(2);
        Delivery results = call.deliver();
        rig.work();
        assertThat(call.started).isEmpty();

        assertThat(results.poll()).isEqualTo(NOT_YET);
        rig.work();
        assertThat(call.started).hasSize(8);
        assertThat(call.changes).isEqualTo(8);
        assertThat(call.status.waitingFor()).isEqualTo(RunningCall.Wait.CALLER);

        assertThat(results.poll()).isEqualTo(READY);
        assertThat(results.take()).isEqualTo(0);
        rig.work();
        assertThat(call.started).hasSize(9);
        assertThat(readAll(results)).isEqualTo(upTo(20).subList(1, 20));
    }

    @Test
    void aSliceMayGiveAnyNumberOfElements() throws Throwable {
        List<List<Integer>> lists =
                Arrays.asList(List.of(), List.of(1, 2, 3), null, Arrays.asList((Integer) null), List.of(4));
        Delivery results = rig.call(5).joining(Concatenation.LIST, lists::get).deliver();

        assertThat(readAll(results)).containsExactly(1, 2, 3, null, 4);
        results.conclude();
    }

    @Test
    void aLazyInputIsPulledOneSliceAheadOfTheSlots() {
        Script call = rig.call(9).limit(2).lazy().pending();
        Delivery results = call.deliver();

        results.poll();
        assertThat(call.pulled).isEqualTo(3);
        rig.work();
        call.respond(1);
        results.poll();

        assertThat(call.pulled).isEqualTo(4);
        assertThat(call.status.progress().total()).isEmpty();
        call.respond(0, 2, 3, 4, 5, 6, 7, 8);
        assertThat(readAll(results)).isEqualTo(upTo(9));
        assertThat(call.status.progress().total()).hasValue(9);
    }

    @Test
    void pullingPausesWhen1024SlicesWaitForABusyKey() {
        Script call = rig.call(2_000).limit(500).lazy().keyed(1, item -> "busy").pending();

        call.deliver().poll();

        assertThat(call.pulled).isEqualTo(1_025);
    }

    @Test
    void slicesThatWaitForTheirKeyTakeNoRoomFromOthers() {
        Script call =
                rig.call(9).limit(2).lazy().keyed(1, item -> Math.max(item, 2)).pending();

        call.deliver().poll();

        assertThat(call.pulled).isEqualTo(5);
    }

    @Test
    void onItsCallersThreadALazyInputIsPulledNoSoonerThanItIsNeeded() {
        Script call = rig.call(3).lazy();
        call.running(item -> assertThat(call.pulled).isEqualTo(item + 1));

        assertThat(call.runOnCaller().result()).isEqualTo(upTo(3));
    }

    @Test
    void resultsEndAtAFailureThatStopsAndPassOneThatDoesNot() {
        Script stopping = rig.call(3).limit(3).pending();
        Delivery stopped = stopping.deliver();
        stopped.poll();
        rig.work();
        stopping.respond(2, 0);
        stopping.fail(1, new Boom(1));
        Delivery collected = rig.call(3)
                .lazy()
                .onFailure(COLLECT)
                .running(item -> Boom.at(item, 1))
                .deliver();

        assertThat(readAll(stopped)).containsExactly(0);
        assertThatThrownBy(stopped::conclude).isInstanceOf(Boom.class);
        assertThat(readAll(collected)).containsExactly(0, 2);
        FanOutReport report =
                catchThrowableOfType(FanOutException.class, collected::conclude).report();
        assertThat(report.count(SUCCEEDED)).isEqualTo(2);
        assertThat(report.outcomes()).extracting(Outcome::index).containsExactly(1L);
    }

    @Test
    void resultsEndWithTheFailureAtAnItemThatWaitedForItsKey() {
        Script call = rig.call(3).limit(3).keyed(1, item -> item == 2).pending();
        Delivery results = call.deliver();
        results.poll();
        rig.work();

        call.fail(2, new Boom(2));
        call.respond(0, 1);

        assertThat(readAll(results)).containsExactly(0);
        assertThatThrownBy(results::conclude).isInstanceOf(Boom.class);
    }

    @Test
    void aReportKeepsTheEarliestThousandFailuresInWhateverOrderTheyCame() {
        Script call = rig.call(1_003)
                .limit(2_000)
                .lazy()
                .onFailure(COLLECT)
                .withTimeout()
                .pending();
        Delivery results = call.deliver();
        results.poll();
        rig.work();
        IntStream.range(1, 1_002).forEach(item -> call.fail(item, new Boom(item)));

        rig.threads.timer.fire(Script.TIMEOUT);

        FanOutReport report =
                catchThrowableOfType(FanOutException.class, results::conclude).report();
        assertThat(report.outcomes())
                .extracting(outcome -> (int) outcome.index())
                .isEqualTo(upTo(1_000));
        assertThat(report.count(FAILED)).isEqualTo(1_001);
        assertThat(report.count(ABANDONED)).isEqualTo(2);
    }

    @Test
    void aReportOfALazyInputHasTheResultsOnlyIfTheyAreKept() {
        Script kept = rig.call(3).lazy().onFailure(COLLECT).running(item -> Boom.at(item, 1));
        Script dropped = rig.call(3).lazy().onFailure(COLLECT).running(item -> Boom.at(item, 1));

        assertThat(kept.runOnCaller().states()).containsExactly(SUCCEEDED, FAILED, SUCCEEDED);
        assertThat(dropped.joining(Joiner.NOTHING, item -> item).runOnCaller().states())
                .containsExactly(FAILED);
        assertThat(((FanOutException) dropped.failure()).report().count(SUCCEEDED))
                .isEqualTo(2);
    }

    @Test
    void aResultThatWasDeliveredIsNotKept() {
        Delivery results =
                rig.call(2).onFailure(COLLECT).running(item -> Boom.at(item, 1)).deliver();

        readAll(results);

        FanOutReport report =
                catchThrowableOfType(FanOutException.class, results::conclude).report();
        assertThat(report.outcomes()).extracting(Outcome::value).containsOnlyNulls();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCancelledDeliveryConcludesItselfOnceItsSlicesHaveEnded(boolean endedBefore) {
        noteEnds();
        Script call = rig.call(9).lazy().pending();
        Delivery results = call.deliver();
        results.poll();
        rig.work();
        if (endedBefore) {
            call.fail(0, new Boom(0));
            results.poll();
        }

        results.cancel();
        assertThat(ends).hasSize(endedBefore ? 1 : 0);
        call.fail(0, new Boom(0));

        assertThat(ends).singleElement().isInstanceOf(CancellationException.class);
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(Boom.class);
        assertThat(call.pulled).isEqualTo(2);
    }

    @Test
    void aKeyThatThrowsEndsTheInputAfterTheSlicesBeforeIt() {
        Delivery results = rig.call(3).lazy().keyed(1, item -> Boom.at(item, 1)).deliver();

        assertThat(readAll(results)).containsExactly(0);
        assertThatIllegalArgumentException().isThrownBy(results::conclude).withMessageContaining("on slice 1");
    }

    @Test
    void noPageOfALazyInputOutlastsItsSliceOrItsDelivery() {
        Script blocking = rig.call(2).lazy().runOnCaller();
        Script streaming = rig.call(2).lazy().onFailure(SKIP).running(item -> Boom.at(item, 0));

        readAll(streaming.deliver());

        for (Script call : List.of(blocking, streaming)) {
            assertThat(call.call().ledger.page(0)).isNull();
            assertThat(call.call().ledger.page(1)).isNull();
        }
    }

    @Test
    void aStreamsCallStartsAtTheFirstPullAndEndsWhenItIsClosed() {
        Script call = rig.call(9).lazy();
        rig.inTransaction = true;
        Stream<Object> results = rig.engine.stream(call.job());
        Iterator<Object> reader = results.iterator();
        assertThat(reader.next()).isEqualTo(0);

        results.close();

        assertThat(rig.engine.runningCalls()).isEmpty();
        assertThatThrownBy(reader::next).isInstanceOf(CancellationException.class);
        assertThat(call.pulled).isOne();
    }

    @Test
    void aStreamThatIsClosedBeforeItsFirstPullMakesNoCall() {
        Script call = rig.call(1);
        Stream<Object> results = rig.engine.stream(call.job());
        Iterator<Object> reader = results.iterator();

        results.close();

        assertThatThrownBy(reader::next).isInstanceOf(CancellationException.class);
        assertThat(call.status).isNull();
    }

    @Test
    void aStreamThatIsClosedAsItsCallStartsEndsThatCall() {
        Stream<Object> results = rig.engine.stream(rig.call(9).job());
        rig.listeners.add(new FanOutListener() {
            @Override
            public void callStarted(FanOutCall call) {
                results.close();
            }
        });

        assertThatThrownBy(results.iterator()::next).isInstanceOf(CancellationException.class);

        assertThat(rig.engine.runningCalls()).isEmpty();
    }

    @Test
    void aStreamThatIsClosedWhileItsReaderPollsGivesNoShortResult() {
        List<Stream<Object>> results = new ArrayList<>();
        Script call = rig.call(1).lazy().keyed(1, item -> {
            results.forEach(Stream::close);
            return item;
        });
        results.add(rig.engine.stream(call.job()));

        assertThatThrownBy(results.get(0).iterator()::hasNext).isInstanceOf(CancellationException.class);
    }

    @Test
    void closingAStreamWakesItsReaderThoughASliceStillRuns() {
        Script call = rig.call(2);
        noteEnds();
        Stream<Object> results = rig.engine.stream(call.job());
        Background<?> reader = Background.start(results.iterator()::next);
        reader.awaitParked();
        call.running(item -> {
            results.close();
            assertThat(reader.failure()).isInstanceOf(CancellationException.class);
        });

        rig.work();

        assertThat(call.started).containsExactly(0);
        assertThat(ends).singleElement().isInstanceOf(CancellationException.class);
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void aStreamThatHasEndedStaysEnded() {
        rig.inTransaction = true;
        Spliterator<Object> reader = rig.engine.stream(rig.call(1).job()).spliterator();

        assertThat(upTo(3).stream().map(pull -> reader.tryAdvance(element -> {})))
                .containsExactly(true, false, false);
    }

    @ParameterizedTest
    @CsvSource({"0, false,", "0, true, -1", "1, true, 0"})
    void anEmptyLazyInputMakesOneSliceWhereItsMethodExpectsIt(int items, boolean sliceWhenEmpty, Integer slice) {
        Script call = rig.call(items).lazy();
        call.sliceWhenEmpty = sliceWhenEmpty;

        assertThat(call.runOnCaller().result())
                .isEqualTo(Stream.ofNullable(slice).toList());
    }

    @Test
    void aLazyInputThatFailsAtOnceIsNotTakenForAnEmptyOne() {
        Script call = rig.call(1).lazy();
        call.sliceWhenEmpty = true;
        call.inputFailure = new Boom(0);

        assertThat(call.runOnCaller().failure()).isSameAs(call.inputFailure);
        assertThat(call.started).isEmpty();
    }

    @Test
    void aReaderThatThrowsEndsTheCall() {
        rig.inTransaction = true;
        Stream<Object> results = rig.engine.stream(rig.call(9).job());

        assertThatThrownBy(() -> results.forEach(element -> Boom.at(0, 0))).isInstanceOf(Boom.class);

        assertThat(rig.engine.runningCalls()).isEmpty();
    }

    @Test
    void anInterruptedReaderAwaitsTheRunningSliceAndKeepsItsFlag() {
        Script call = rig.call(2);
        Background<?> reader = Background.start(rig.engine.stream(call.job())::toList);
        reader.awaitParked();
        call.running(item -> {
            reader.interrupt();
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            reader.awaitParked();
            assertThat(reader.isDone()).isFalse();
        });

        rig.work();

        assertThat(reader.failure()).isInstanceOf(FanOutException.class).hasMessageContaining("was interrupted");
        assertThat(reader.endedInterrupted()).isTrue();
    }

    @Test
    void anInterruptedReaderKeepsItsFlagThoughItsStreamIsThenClosed() {
        Script call = rig.call(2);
        Stream<Object> results = rig.engine.stream(call.job());
        Background<?> reader = Background.start(results.iterator()::next);
        reader.awaitParked();
        call.running(item -> {
            reader.interrupt();
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            results.close();
        });

        rig.work();

        assertThat(reader.failure()).isInstanceOfAny(CancellationException.class, FanOutException.class);
        assertThat(reader.endedInterrupted()).isTrue();
    }

    @Test
    void anInterruptAfterTheCallHasEndedStillGivesNoShortResult() {
        rig.withInstantWorker();
        Iterator<Object> reader = rig.engine.stream(rig.call(2).job()).iterator();
        assertThat(reader.next()).isEqualTo(0);
        assertThat(rig.engine.runningCalls()).isEmpty();

        Thread.currentThread().interrupt();

        assertThatThrownBy(reader::next).hasMessageContaining("was interrupted");
        assertThat(Thread.interrupted()).isTrue();
    }

    private void noteEnds() {
        rig.listeners.add(new FanOutListener() {
            @Override
            public void callFinished(FanOutCall call, Throwable failure) {
                ends.add(failure);
            }
        });
    }

    private List<Object> readAll(Delivery results) {
        List<Object> elements = new ArrayList<>();
        for (Delivery.Status status = results.poll(); status != END; status = results.poll()) {
            if (status == READY) {
                elements.add(results.take());
                assertThat(elements).hasSizeLessThan(100);
            } else {
                assertThat(rig.threads.workers)
                        .as("workers that could bring a result")
                        .isNotEmpty();
                rig.work();
            }
        }
        return elements;
    }
}
