package dev.fanout.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOutException;
import dev.fanout.testing.Background;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class SlowCallLogTests {

    /** The first look comes up to a second after a call's start. */
    private static final Duration UNTIL_FIRST_LINE = Duration.ofSeconds(11);

    private final Stepped stepped = new Stepped();
    private final CompletableFuture<Integer> response = new CompletableFuture<>();

    @AfterEach
    void finish() {
        response.complete(0);
        stepped.assertIdle();
    }

    private void awaitNoThread() {
        eventually(() -> assertThat(stepped.engine.activeThreads() + stepped.engine.waitingCalls())
                .isZero());
    }

    private static List<String> linesOf(CapturedOutput output) {
        return output.getAll()
                .lines()
                .filter(line -> line.contains("still running"))
                .toList();
    }

    @Test
    void aCallIsLoggedEveryTenSecondsWithItsRateAndTimeLeft(CapturedOutput output) {
        Future<?> _ = stepped.fanOut
                .limited(2)
                .mapAsync(upTo(100), item -> item < 22 ? CompletableFuture.completedFuture(item) : response);
        eventually(() -> assertThat(response.getNumberOfDependents()).isEqualTo(2));
        awaitNoThread();

        stepped.advance(UNTIL_FIRST_LINE.minusSeconds(1));
        assertThat(linesOf(output)).isEmpty();
        stepped.advance(Duration.ofSeconds(10));
        assertThat(linesOf(output))
                .singleElement()
                .asString()
                .endsWith("22 of 100 items done (0 failed) in 11s, 2.0/s, about 39s left; 2 in flight");
        stepped.advance(Duration.ofSeconds(1));
        assertThat(linesOf(output)).hasSize(2);
    }

    @Test
    void theLinesAreBoundedAndNameTheLimitThatHoldsACallUp(CapturedOutput output) {
        stepped.db.setConcurrency(1);
        for (int call = 0; call < 25; call++) {
            Future<?> _ = stepped.fanOut.series().sharedLimit("db").mapAsync(upTo(1), item -> response);
        }
        eventually(() -> assertThat(stepped.db.waiting()).isEqualTo(24));

        stepped.advance(UNTIL_FIRST_LINE);

        assertThat(linesOf(output)).hasSize(11).last().asString().contains("15 more calls");
        assertThat(output).contains("time left unknown; waiting for shared limit 'db'");
    }

    @Test
    void aStreamThatNobodyReadsIsNotSlow(CapturedOutput output) {
        try (Stream<Integer> results = stepped.fanOut.limited(2).stream(upTo(100), item -> item)) {
            assertThat(results.iterator().next()).isZero();
            awaitNoThread();

            stepped.advance(UNTIL_FIRST_LINE);

            assertThat(linesOf(output)).isEmpty();
        }
    }

    @Test
    void aLockThatTheCallerHoldsAndASliceNeedsIsNamed(CapturedOutput output) {
        ReentrantLock lock = new ReentrantLock();
        Background<?> caller = Background.start(() -> {
            lock.lock();
            try {
                return stepped.fanOut.parallel().map(upTo(1), item -> lock.tryLock(1, TimeUnit.MINUTES));
            } finally {
                lock.unlock();
            }
        });

        eventually(() -> {
            stepped.advance(UNTIL_FIRST_LINE);
            assertThat(output.getAll())
                    .containsPattern("a slice waits for the lock .*ReentrantLock.*, which its caller");
        });

        caller.interrupt();
        assertThat(caller.failure()).isInstanceOf(FanOutException.class);
    }

    @Test
    void tenLinesNeedNoCountOfMore(CapturedOutput output) {
        for (int call = 0; call < 10; call++) {
            Future<?> _ = stepped.fanOut.series().mapAsync(upTo(1), item -> response);
        }

        stepped.advance(UNTIL_FIRST_LINE);

        assertThat(linesOf(output)).hasSize(10);
    }

    @Test
    void aLaterCallIsLoggedTenSecondsAfterItsOwnStartAndNoLockIsBlamed(CapturedOutput output) {
        Future<?> _ = stepped.fanOut.series().mapAsync(upTo(1), item -> response);
        stepped.advance(Duration.ofSeconds(3));
        CountDownLatch running = new CountDownLatch(1);
        Future<?> _ = stepped.fanOut.series().mapAsync(upTo(2), item -> {
            running.countDown();
            return CompletableFuture.completedFuture(response.join());
        });
        await(running);

        stepped.advance(UNTIL_FIRST_LINE);

        assertThat(linesOf(output))
                .last()
                .asString()
                .contains("0 of 2 items done (0 failed) in 11s")
                .endsWith("1 in flight");
    }
}
