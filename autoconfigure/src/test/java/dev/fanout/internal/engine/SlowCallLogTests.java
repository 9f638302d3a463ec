package dev.fanout.internal.engine;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Progress;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.util.ReflectionTestUtils;

/** Real calls, watched on a timer that the test steps a second at a time. */
@Timeout(60)
@ExtendWith(OutputCaptureExtension.class)
class SlowCallLogTests {

    private final SteppedTimer timer = new SteppedTimer();
    private final RunningCalls calls = new RunningCalls(timer);
    private final CompletableFuture<String> late = new CompletableFuture<>();
    private final StandaloneFanOut fanOut = StandaloneFanOut.builder()
            .sharedLimit("pricing", 1)
            .shutdownTimeout(Duration.ZERO)
            .listener(new FanOutListener() {
                @Override
                public void callStarted(FanOutCall call) {
                    calls.add((Call) ReflectionTestUtils.getField(call, "call"));
                }
            })
            .build();

    @AfterEach
    void close() {
        late.complete("late");
        fanOut.close();
    }

    @Test
    void aCallIsLoggedEveryTenSecondsWithoutItsItems(CapturedOutput output) {
        CompletableFuture<?> unused = fanOut.limited(2)
                .mapAsync(
                        List.of("quick", "secret", "secret", "secret"),
                        item -> item.equals("quick") ? CompletableFuture.completedFuture(item) : late);
        Call call = calls.snapshot().get(0);
        Apps.eventually(() -> {
            assertThat(call.progress().done()).isOne();
            assertThat(call.crew.running()).isEqualTo(2);
        });

        // The first look comes less than a second after the call's start.
        step(10);
        assertThat(linesOf(output)).isEmpty();
        step(1);
        assertThat(linesOf(output))
                .singleElement()
                .asString()
                .contains("FanOut.mapAsync is still running: 1 of 4 items done (0 failed)", "s left; 2 in flight")
                .doesNotContain("secret");
        step(9);
        assertThat(linesOf(output)).hasSize(1);
        step(1);
        assertThat(linesOf(output)).hasSize(2);
    }

    @Test
    void theLineNamesTheSharedLimitThatHoldsACallUp(CapturedOutput output) {
        fanOut.sharedLimits().get("pricing").pause(Duration.ofHours(1));
        CompletableFuture<?> call = fanOut.parallel().sharedLimit("pricing").mapAsync(List.of(1), item -> late);
        Apps.eventually(
                () -> assertThat(calls.snapshot().get(0).view.waitingFor()).isEqualTo(RunningCall.Wait.SHARED_LIMIT));
        step(11);
        assertThat(output).contains("time left unknown; waiting for shared limit 'pricing'");
        call.cancel(false);
    }

    @Test
    void manySlowCallsGiveABoundedNumberOfLines(CapturedOutput output) {
        for (int call = 0; call < 200; call++) {
            CompletableFuture<?> unused = fanOut.series().mapAsync(List.of(1), item -> late);
        }
        step(11);
        assertThat(linesOf(output)).hasSize(11).last().asString().contains("190 more calls");
    }

    @Test
    void aStreamThatNobodyReadsIsNotSlow(CapturedOutput output) {
        try (Stream<Integer> results = fanOut.limited(2).stream(upTo(100), item -> item)) {
            assertThat(results.iterator().next()).isZero();
            Apps.eventually(
                    () -> assertThat(calls.snapshot().get(0).isDormant()).isTrue());
            step(11);
            assertThat(linesOf(output)).isEmpty();
        }
    }

    @Test
    void theTimerIsLeftAloneOnceNoCallRuns() {
        fanOut.series().forEach(List.of(1), item -> {});
        calls.remove(calls.snapshot().get(0));
        step(1);
        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void theRateAndTheTimeLeftFollowFromTheProgress() {
        assertThat(RunningCalls.describe(new Progress(250, 3, OptionalLong.of(1000), Duration.ofSeconds(20))))
                .isEqualTo("250 of 1000 items done (3 failed) in 20s, 12.5/s, about 60s left");
        assertThat(RunningCalls.describe(new Progress(250, 0, OptionalLong.empty(), Duration.ofSeconds(10))))
                .isEqualTo("250 items done (0 failed) in 10s, 25.0/s, time left unknown");
    }

    private void step(int seconds) {
        for (int second = 0; second < seconds; second++) {
            assertThat(timer.pending()).isNotEmpty();
            timer.fire(Duration.ofSeconds(1));
        }
    }

    private static List<String> linesOf(CapturedOutput output) {
        return output.getAll()
                .lines()
                .filter(line -> line.contains("still running"))
                .toList();
    }
}
