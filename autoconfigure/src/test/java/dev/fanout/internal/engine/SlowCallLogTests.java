package dev.fanout.internal.engine;

import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Boom;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Real calls, watched on a timer that the test steps a second at a time. */
@ExtendWith(OutputCaptureExtension.class)
@Timeout(60)
class SlowCallLogTests {

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aCallIsLoggedEveryTenSecondsWithItsRateAndTimeLeft(CapturedOutput output) {
        rig.call(1).pending().play().respond(0);
        step(1);
        Script call = rig.call(100).limit(2).onFailure(COLLECT).pending();
        call.respond(IntStream.range(1, 22).toArray());
        call.fail(0, new Boom(0));
        call.play();

        // The first look comes up to a second after the call's start.
        step(10);
        assertThat(linesOf(output)).isEmpty();
        step(1);
        assertThat(linesOf(output))
                .singleElement()
                .asString()
                .endsWith(
                        "b is still running: 22 of 100 items done (1 failed) in 11s, 2.0/s, about 39s left; 2 in flight");
        step(9);
        assertThat(linesOf(output)).hasSize(1);
        step(1);
        assertThat(linesOf(output)).hasSize(2);
    }

    @Test
    void theLineSaysWhatHoldsACallUp(CapturedOutput output) {
        rig.call(1).shared().pending().play();
        rig.call(1).shared().play();
        rig.call(9).lazy().deliver().poll();

        step(11);

        assertThat(output)
                .contains(
                        "0 of 1 items done (0 failed) in 11s, 0.0/s, time left unknown; waiting for shared limit 'db'")
                .contains("0 items done (0 failed) in 11s, 0.0/s, time left unknown; waiting for a thread");
    }

    @ParameterizedTest
    @CsvSource({"10, 10, in flight", "25, 11, 15 more calls"})
    void manySlowCallsGiveABoundedNumberOfLines(int calls, int lines, String last, CapturedOutput output) {
        upTo(calls).forEach(call -> rig.call(1).pending().play());

        step(11);

        assertThat(linesOf(output)).hasSize(lines).last().asString().contains(last);
    }

    @Test
    void aStreamThatNobodyReadsIsNotSlow(CapturedOutput output) {
        rig.call(100).deliver().poll();
        rig.work();

        step(11);

        assertThat(linesOf(output)).isEmpty();
    }

    @Test
    void callsAreWatchedAgainAfterARestart() {
        rig.call(1).play();
        rig.engine.close();
        rig.engine.resume();

        rig.call(1).start();

        assertThat(rig.threads.timer.pending()).containsExactly(Duration.ofSeconds(1));
    }

    private void step(int seconds) {
        rig.threads.timer.advance(Duration.ofSeconds(seconds));
    }

    private static List<String> linesOf(CapturedOutput output) {
        return output.getAll()
                .lines()
                .filter(line -> line.contains("still running"))
                .toList();
    }
}
