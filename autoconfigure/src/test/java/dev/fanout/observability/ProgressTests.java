package dev.fanout.observability;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Plan;
import dev.fanout.Progress;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A consumer that is stuck stays so until the test ends, so a call that waited for it would fail the time limit. */
@Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ProgressTests {

    private static final Duration SOON = Duration.ofMillis(100);

    private final StandaloneFanOut fanOut = StandaloneFanOut.builder().build();
    private final List<Progress> reports = new CopyOnWriteArrayList<>();
    private final CountDownLatch release = new CountDownLatch(1);
    private final Consumer<Progress> stuck = progress -> Latches.awaitIgnoringInterrupts(release);

    @AfterEach
    void close() {
        release.countDown();
        fanOut.close();
    }

    private Plan limited(int limit, boolean timed) {
        return timed ? fanOut.limited(limit).timeout(Duration.ofMinutes(1)) : fanOut.limited(limit);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theConsumerIsToldDuringTheCallAndAtItsEnd(boolean timed) {
        limited(2, timed).onProgress(reports::add).forEach(List.of(0, 1), item -> {
            if (item == 1) {
                Apps.eventually(() -> assertThat(reports).isNotEmpty());
            }
        });
        assertThat(reports).extracting(Progress::done).startsWith(1L).endsWith(2L);
        assertThat(reports).extracting(Progress::total).containsOnly(OptionalLong.of(2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void reportsComeOneAtATimeAndNeverGoBack(boolean timed) {
        Peak peak = new Peak();
        List<Progress> unguarded = new ArrayList<>();
        limited(8, timed)
                .onProgress(progress -> {
                    peak.enter();
                    unguarded.add(progress);
                    LockSupport.parkNanos(1_000);
                    peak.exit();
                })
                .settle(upTo(5_000), item -> 1 / (item % 1_000));
        assertThat(peak.most()).isOne();
        assertThat(unguarded.stream().map(Progress::done).toList()).isSorted().endsWith(5_000L);
        assertThat(unguarded.stream().map(Progress::failed).toList()).isSorted().endsWith(5L);
        assertThat(unguarded.stream().map(Progress::elapsed).toList()).isSorted();
    }

    @Test
    void itemsAreCountedAndALazyInputHasItsTotalAtTheEnd() {
        fanOut.series()
                .onProgress(reports::add)
                .mapBatches(IntStream.range(0, 5).boxed(), 2, batch -> batch);
        assertThat(reports).extracting(Progress::done).containsExactly(2L, 4L, 5L, 5L);
        assertThat(reports)
                .extracting(Progress::total)
                .startsWith(OptionalLong.empty())
                .endsWith(OptionalLong.of(5));
    }

    @Test
    void aFailedCallHasALastReportToo() {
        assertThatThrownBy(() -> fanOut.limited(1).onProgress(reports::add).map(List.of(1, 0, 1), item -> 1 / item))
                .isInstanceOf(ArithmeticException.class);
        assertThat(reports).extracting(Progress::done).containsExactly(1L, 2L, 2L);
        assertThat(reports).extracting(Progress::failed).containsExactly(0L, 1L, 1L);
    }

    @Test
    void aStuckConsumerDoesNotHoldUpATimeoutAndStillGetsTheLastReport() {
        Plan plan = fanOut.limited(2).timeout(SOON).onProgress(stuck.andThen(reports::add));
        assertThatThrownBy(() -> plan.forEach(List.of(0, 1), item -> {
                    if (item == 1) {
                        Latches.awaitIgnoringInterrupts(release);
                    }
                }))
                .isInstanceOf(FanOutTimeoutException.class);
        assertThat(reports).isEmpty();
        release.countDown();
        Apps.eventually(
                () -> assertThat(reports).anyMatch(report -> report.elapsed().compareTo(SOON) >= 0));
    }

    @Test
    void aStuckConsumerNeitherFailsACallNorKeepsItPastItsTimeout() {
        Plan plan = fanOut.limited(1).timeout(Duration.ofSeconds(2)).onProgress(stuck);
        assertThat(plan.map(List.of(1, 2, 3), item -> item)).containsExactly(1, 2, 3);
    }

    @Test
    void manyStuckConsumersDoNotHoldUpTheTimeoutsOfFutures() {
        Plan plan = fanOut.limited(1).timeout(SOON).onProgress(stuck);
        List<CompletableFuture<List<Object>>> calls = Collections.nCopies(40, plan).stream()
                .map(same -> same.mapAsync(List.of(1), item -> new CompletableFuture<Object>()))
                .toList();
        assertThat(calls)
                .allSatisfy(call -> assertThatThrownBy(call::join).hasCauseInstanceOf(FanOutTimeoutException.class));
    }

    @Test
    void aConsumerStuckOnASliceTimeoutDoesNotHoldUpOtherCallsTimeouts() {
        CountDownLatch told = new CountDownLatch(1);
        CompletableFuture<Object> slice = new CompletableFuture<>();
        CompletableFuture<?> first = fanOut.limited(1)
                .sliceTimeout(SOON)
                .onFailure(FailurePolicy.COLLECT)
                .onProgress(progress -> {
                    told.countDown();
                    stuck.accept(progress);
                })
                .mapAsync(List.of(1), item -> slice);
        Latches.await(told);
        assertThatThrownBy(() -> fanOut.limited(1).timeout(SOON).forEach(List.of(1), item -> release.await()))
                .isInstanceOf(FanOutTimeoutException.class);
        release.countDown();
        slice.complete(1);
        assertThatThrownBy(first::join).hasRootCauseInstanceOf(FanOutTimeoutException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @ExtendWith(OutputCaptureExtension.class)
    void aConsumerThatThrowsIsLoggedOnceAndChangesNothing(boolean timed, CapturedOutput output) {
        Plan plan = limited(2, timed).onProgress(progress -> {
            reports.add(progress);
            throw new Quiet();
        });
        assertThat(plan.map(List.of(1, 2, 3), item -> item)).containsExactly(1, 2, 3);
        assertThat(reports).extracting(Progress::done).endsWith(3L);
        assertThat(output.getAll()).containsOnlyOnce("threw while listening to FanOut.map");
    }
}
