package dev.fanout.fluent;

import static dev.fanout.testing.Latches.untilInterrupted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.tuple;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.SeriesPlan;
import dev.fanout.TransactionPolicy;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * What every {@link FanOut} does. No lambda here has a cast or a type witness, and a test declares no exception that it
 * does not expect, so the compiler checks the signatures too.
 */
@Timeout(60)
abstract class Operations {

    private static final List<Integer> FIVE = List.of(0, 1, 2, 3, 4);

    /** Has a shared limit {@code two} of that concurrency. */
    abstract FanOut fanOut();

    private List<Plan> plans() {
        return List.of(fanOut().series(), fanOut().parallel(), fanOut().limited(2));
    }

    private static String read(int id) throws IOException {
        if (id < 0) {
            throw new FileNotFoundException("file " + id);
        }
        return "file " + id;
    }

    private static List<String> readAll(Collection<Integer> ids) throws IOException {
        return List.of(read(Collections.min(ids)) + " of " + ids.size());
    }

    @Test
    void mapGivesOneResultPerItemInOrder() {
        for (Plan plan : plans()) {
            List<Integer> lengths = plan.map(List.of("a", "bb"), String::length);
            List<Number> widened = plan.map(Stream.of(1, 2), n -> n * 2);

            assertThat(lengths).containsExactly(1, 2);
            assertThat(widened).containsExactly(2, 4);
            assertThat(plan.map(Arrays.asList(1, null, 3), n -> n)).containsExactly(1, null, 3);
            assertThat(plan.map(List.of(1, 2), n -> List.of(n))).containsExactly(List.of(1), List.of(2));
        }
    }

    @Test
    void forEachRunsEveryItem() {
        for (Plan plan : plans()) {
            Queue<Integer> seen = new ConcurrentLinkedQueue<>();

            plan.forEach(Set.of(1, 2), seen::add);
            plan.forEach(Stream.of(3), n -> seen.add(n));

            assertThat(seen).containsExactlyInAnyOrder(1, 2, 3);
        }
    }

    @Test
    void toMapRunsEachDistinctItemOnce() {
        for (Plan plan : plans()) {
            AtomicInteger calls = new AtomicInteger();

            Map<String, Integer> lengths = plan.toMap(Stream.of("bb", null, "a", "bb"), word -> {
                calls.incrementAndGet();
                return word == null ? null : word.length();
            });

            assertThat(lengths).containsExactly(entry("bb", 2), entry(null, null), entry("a", 1));
            assertThat(calls).hasValue(3);
        }
    }

    @Test
    void mapBatchesConcatenatesWhatEachBatchReturns() {
        for (Plan plan : plans()) {
            List<Integer> sizes = plan.mapBatches(FIVE, 2, batch -> List.of(batch.size()));
            List<String> texts = plan.mapBatches(
                    FIVE.stream(), 3, batch -> batch.stream().map(n -> "n" + n).collect(Collectors.toList()));

            assertThat(sizes).containsExactly(2, 2, 1);
            assertThat(texts).containsExactly("n0", "n1", "n2", "n3", "n4");
        }
    }

    @Test
    void allAndZipRunDifferentTasksAtOnce() throws Exception {
        CountDownLatch three = new CountDownLatch(3);
        CountDownLatch two = new CountDownLatch(2);
        Callable<Integer> meeting = () -> met(two, 1);

        List<Integer> fromCallables = fanOut().parallel().all(List.of(meeting, meeting));
        List<String> fromLambdas = fanOut().parallel().all(List.of(() -> "a", () -> read(1)));
        String pair = fanOut().parallel().zip(() -> "ab", () -> 2, String::repeat);
        String triple = fanOut().parallel()
                .zip(
                        () -> met(three, "a"),
                        () -> met(three, 2),
                        () -> met(three, null),
                        (text, times, nothing) -> text.repeat(times) + nothing);

        assertThat(fromCallables).containsExactly(1, 1);
        assertThat(fromLambdas).containsExactly("a", "file 1");
        assertThat(pair).isEqualTo("abab");
        assertThat(triple).isEqualTo("aanull");
    }

    private static <T> T met(CountDownLatch others, T result) {
        Latches.meet(others);
        return result;
    }

    @Test
    void zipRefusesToSkipABranch() {
        Plan skipping = fanOut().parallel().onFailure(FailurePolicy.SKIP);

        assertThatIllegalStateException()
                .isThrownBy(() -> skipping.zip(() -> 1, () -> 2, Integer::sum))
                .withMessageContaining("SKIP");
    }

    @Test
    void settleGivesEveryItemsOutcome() {
        for (Plan plan : plans()) {
            List<Outcome<Integer, String>> outcomes = plan.settle(List.of(1, -1, 2), Operations::read);

            assertThat(outcomes)
                    .extracting(Outcome::index, Outcome::items, Outcome::state, Outcome::value)
                    .containsExactly(
                            tuple(0L, List.of(1), Outcome.State.SUCCEEDED, "file 1"),
                            tuple(1L, List.of(-1), Outcome.State.FAILED, null),
                            tuple(2L, List.of(2), Outcome.State.SUCCEEDED, "file 2"));
            assertThat(outcomes.get(1).error()).isInstanceOf(FileNotFoundException.class);
        }
    }

    @Test
    void settleOfALazyInputKeepsEveryOutcomeButNoError() {
        Plan plan = fanOut().limited(4);

        assertThat(plan.settle(IntStream.range(0, 1_500).boxed(), n -> Boom.at(n, n)))
                .hasSize(1_500);
        assertThatExceptionOfType(LinkageError.class)
                .isThrownBy(() -> plan.settle(List.of(1), n -> {
                    throw new LinkageError();
                }));
    }

    @Test
    void firstReturnsTheFirstSuccessHavingCancelledTheRest() {
        CountDownLatch running = new CountDownLatch(3);
        AtomicInteger ended = new AtomicInteger();

        int winner = fanOut().parallel().first(List.of(0, 1, 2), n -> {
            try {
                Latches.meet(running);
                if (Boom.at(n, 0) == 1) {
                    new CountDownLatch(1).await();
                }
                return n;
            } finally {
                ended.incrementAndGet();
            }
        });

        assertThat(winner).isEqualTo(2);
        assertThat(ended).hasValue(3);
    }

    @Test
    void firstInASeriesIsAChainOfFallbacks() {
        List<Integer> tried = new ArrayList<>();

        String found = fanOut().series().first(Stream.iterate(-2, n -> n + 1), n -> tried.add(n) ? read(n) : null);

        assertThat(found).isEqualTo("file 0");
        assertThat(tried).containsExactly(-2, -1, 0);
    }

    @Test
    void firstWithNoSuccessReportsEveryFailure() {
        FanOutException failure = catchThrowableOfType(
                FanOutException.class, () -> fanOut().parallel().first(List.of(-1, -2), Operations::read));

        assertThat(failure).hasRootCauseMessage("file -1");
        assertThat(failure.report().count(Outcome.State.FAILED)).isEqualTo(2);
        assertThatExceptionOfType(FanOutException.class)
                .isThrownBy(() -> fanOut().parallel().first(List.of(), item -> item));
    }

    @Test
    void mapAsyncReturnsAtOnceAndHoldsASlotUntilEachStageCompletes() {
        List<CompletableFuture<String>> stages =
                Stream.generate(CompletableFuture<String>::new).limit(3).toList();
        Queue<Integer> started = new ConcurrentLinkedQueue<>();

        CompletableFuture<List<String>> results = fanOut().limited(2).mapAsync(Stream.of(0, 1, 2), n -> {
            started.add(n);
            return stages.get(n);
        });

        Apps.eventually(() -> assertThat(started).containsExactlyInAnyOrder(0, 1));
        stages.get(1).complete(null);
        Apps.eventually(() -> assertThat(started).contains(2));
        stages.get(2).complete("c");
        stages.get(0).complete("a");
        assertThat(results.join()).containsExactly("a", null, "c");
    }

    @Test
    void mapAsyncFailsItsFutureWithTheTasksOwnException() {
        Plan plan = fanOut().parallel();

        assertThatThrownBy(plan.mapAsync(List.of(-1), n -> CompletableFuture.completedStage(read(n)))::get)
                .hasCauseInstanceOf(FileNotFoundException.class);
        assertThatThrownBy(plan.mapAsync(List.of(1), n -> null)::get).hasMessageContaining("returned null");
    }

    @Test
    void streamIsLazyAndOrdered() {
        for (Plan plan : plans()) {
            AtomicBoolean closed = new AtomicBoolean();
            Stream<Integer> endless = Stream.iterate(0, n -> n + 1).onClose(() -> closed.set(true));

            try (Stream<String> results = plan.stream(endless, n -> n == 1 ? null : read(n))) {
                assertThat(results.limit(3).toList()).containsExactly("file 0", null, "file 2");
            }

            assertThat(closed).isTrue();
            assertThatThrownBy(plan.stream(List.of(-1), Operations::read)::toList)
                    .isInstanceOf(FileNotFoundException.class);
        }
    }

    @Test
    void reducePassesEachResultOn() {
        SeriesPlan series = fanOut().series();

        int sum = series.reduce(FIVE, 100, Integer::sum);
        String text =
                series.onFailure(FailurePolicy.SKIP).reduce(FIVE.stream(), ">", (sofar, n) -> sofar + Boom.at(n, 2));

        assertThat(sum).isEqualTo(110);
        assertThat(text).isEqualTo(">0134");
    }

    @Test
    void withNoItemsTheTaskIsNeverCalled() throws Exception {
        List<Integer> none = List.of();
        FanOut.Task<Object, Object, RuntimeException> never = item -> fail("called");
        for (Plan plan : plans()) {
            plan.forEach(none, never::apply);
            assertThat(plan.map(none, never)).isEmpty();
            assertThat(plan.map(none.stream(), never)).isEmpty();
            assertThat(plan.toMap(none, never)).isEmpty();
            assertThat(plan.mapBatches(none.stream(), 2, batch -> List.of(never.apply(batch))))
                    .isEmpty();
            assertThat(plan.all(List.of())).isEmpty();
            assertThat(plan.settle(none, never)).isEmpty();
            assertThat(plan.stream(none, never)).isEmpty();
            assertThat(plan.stream(none.stream(), never)).isEmpty();
            assertThat(plan.mapAsync(none, n -> fail("called")).get()).isEmpty();
        }
        assertThat(fanOut().series().reduce(none, "seed", (sofar, n) -> sofar + n))
                .isEqualTo("seed");
    }

    /** Each catch compiles only if the operation declares IOException, and the method only if it declares no more. */
    @Test
    void checkedExceptionsKeepTheirType() {
        SeriesPlan series = fanOut().series();
        Plan plan = fanOut().limited(2);
        List<Integer> ids = List.of(1, -1);
        List<IOException> caught = new ArrayList<>();
        try {
            plan.map(ids, Operations::read);
        } catch (IOException failure) {
            caught.add(failure);
        }
        try {
            plan.forEach(ids.stream(), id -> read(id));
        } catch (IOException failure) {
            caught.add(failure);
        }
        try {
            plan.toMap(ids, Operations::read);
        } catch (IOException failure) {
            caught.add(failure);
        }
        try {
            plan.mapBatches(ids, 2, Operations::readAll);
        } catch (IOException failure) {
            caught.add(failure);
        }
        try {
            plan.zip(() -> 1, () -> read(-1), (number, text) -> text + number);
        } catch (IOException failure) {
            caught.add(failure);
        }
        try {
            series.reduce(ids, "", (sofar, id) -> sofar + read(id));
        } catch (IOException failure) {
            caught.add(failure);
        }

        assertThat(caught).hasSize(6).hasOnlyElementsOfType(FileNotFoundException.class);
    }

    @Test
    void aLimitIsReachedAndRespected() {
        assertThat(peakOf(fanOut().series(), 1)).isEqualTo(1);
        assertThat(peakOf(fanOut().limited(3), 3)).isEqualTo(3);
        assertThat(peakOf(fanOut().parallel(), 12)).isEqualTo(12);
        assertThat(peakOf(fanOut().parallel().sharedLimit("two"), 2)).isEqualTo(2);
    }

    private static int peakOf(Plan plan, int expected) {
        Peak peak = new Peak();
        CountDownLatch together = new CountDownLatch(expected);
        plan.forEach(Collections.nCopies(12, 0), n -> {
            peak.enter();
            Latches.meet(together);
            peak.exit();
        });
        return peak.most();
    }

    @Test
    void aSettingMakesANewPlanAndLeavesTheOldOneAsItWas() {
        Plan base = fanOut().limited(3);
        AtomicInteger reports = new AtomicInteger();

        List<Plan> derived = List.of(
                base.onFailure(FailurePolicy.SKIP),
                base.timeout(Duration.ofNanos(1)),
                base.sliceTimeout(Duration.ofNanos(1)),
                base.transaction(TransactionPolicy.DETACH),
                base.sharedLimit("two"),
                base.onProgress(progress -> reports.incrementAndGet()));

        assertThat(derived).doesNotContain(base);
        assertThat(peakOf(base, 3)).isEqualTo(3);
        assertThatExceptionOfType(Boom.class).isThrownBy(() -> base.map(FIVE, n -> Boom.at(n, 2)));
        assertThat(reports).hasValue(0);
    }

    @Test
    void laterSettingsKeepEarlierOnes() throws InterruptedException {
        Plan skipping = fanOut().limited(3).onFailure(FailurePolicy.SKIP).sharedLimit("two");
        Plan timed = fanOut().parallel().timeout(Duration.ofMillis(50)).onFailure(FailurePolicy.SKIP);

        assertThat(peakOf(skipping.timeout(Duration.ofMinutes(1)), 2)).isEqualTo(2);
        assertThat(skipping.sliceTimeout(Duration.ofMillis(20))
                        .transaction(TransactionPolicy.DETACH)
                        .map(List.of(1), n -> untilInterrupted()))
                .isEmpty();
        assertThatExceptionOfType(FanOutTimeoutException.class)
                .isThrownBy(() -> timed.forEach(FIVE, n -> untilInterrupted()));
    }

    @Test
    void badArgumentsAreRefusedBeforeAnythingRunsEvenUnderSkip() {
        Plan plan = fanOut().parallel().onFailure(FailurePolicy.SKIP);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> fanOut().limited(0))
                .withMessageContaining("at least 1");
        assertThatIllegalArgumentException().isThrownBy(() -> plan.mapBatches(FIVE, 0, batch -> batch));
        assertThatIllegalArgumentException().isThrownBy(() -> plan.timeout(Duration.ZERO));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> plan.sharedLimit("typo"))
                .withMessageContaining("typo");
        assertThatNullPointerException().isThrownBy(() -> plan.map(FIVE, null)).withMessage("task");
        assertThatNullPointerException()
                .isThrownBy(() -> plan.forEach(FIVE, null))
                .withMessage("action");
        assertThatNullPointerException()
                .isThrownBy(() -> plan.toMap((List<?>) null, item -> item))
                .withMessage("items");
        assertThatNullPointerException().isThrownBy(() -> plan.all(Collections.singletonList(null)));
    }

    @Test
    void anInterruptedCallerGetsInterruptedExceptionOnlyFromAll() {
        Plan plan = fanOut().parallel();

        Thread.currentThread().interrupt();
        assertThatExceptionOfType(InterruptedException.class)
                .isThrownBy(() -> plan.all(List.of(() -> untilInterrupted())));
        assertThat(Thread.interrupted()).isFalse();

        Thread.currentThread().interrupt();
        assertThatExceptionOfType(FanOutException.class).isThrownBy(() -> plan.forEach(FIVE, n -> untilInterrupted()));
        assertThat(Thread.interrupted()).isTrue();
    }
}
