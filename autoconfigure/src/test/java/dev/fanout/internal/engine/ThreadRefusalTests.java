package dev.fanout.internal.engine;

import static dev.fanout.testing.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.Plan;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.limit.Gates;
import dev.fanout.testing.Background;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A system that is out of threads, which no property can bring about. */
@Timeout(60)
class ThreadRefusalTests {

    private static final List<Integer> ITEMS = List.of(1, 2, 3, 4);

    private final Semaphore threadsLeft = new Semaphore(0);
    private Runnable afterRefusal = () -> {};
    private Executor borrowed;
    private Engine engine;

    @AfterEach
    void nothingIsLeftAndLaterCallsWork() {
        eventually(() -> {
            assertThat(engine.runningCalls()).isEmpty();
            assertThat(engine.activeThreads()).isZero();
            assertThat(engine.waitingCalls()).isZero();
        });
        threadsLeft.release(100);
        assertThat(plan().map(ITEMS, item -> item)).isEqualTo(ITEMS);
        engine.shutDown(() -> {});
    }

    /** The timer's thread is the first that a call asks for, and a worker the second. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aCallThatGetsNoThreadFailsClearly(int threads) {
        start(8, threads);
        Plan timed = plan().timeout(Duration.ofMinutes(1));
        assertRefused(catchThrowable(() -> timed.map(ITEMS, item -> item)));
        assertRefused(catchThrowable(timed.mapAsync(ITEMS, CompletableFuture::completedFuture)::join)
                .getCause());
    }

    @Test
    void aCallDoesNotRunWithoutATimerThoughAWorkerCouldBeHad() {
        afterRefusal = () -> threadsLeft.release(100);
        start(8, 0);
        assertRefused(catchThrowable(() -> plan().timeout(Duration.ofMinutes(1)).map(ITEMS, item -> item)));
    }

    /** It takes the timer's thread and the submitter's to reach the executor. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aBorrowedExecutorIsNotBlamedForAThreadOfOurs(int threads) {
        borrowed = task -> new Thread(task).start();
        start(8, threads);
        for (int call = 0; call < 2; call++) {
            assertRefused(catchThrowable(() -> plan().map(ITEMS, item -> item)));
        }
    }

    @Test
    void aCallMakesDoWithTheThreadsThatItGot() {
        start(8, 2);
        assertThat(plan().map(ITEMS, item -> item)).isEqualTo(ITEMS);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void aNestedCallThatGetsNoThreadFailsInsteadOfWaitingForItsParents(int maxThreads) {
        start(maxThreads, 2);
        assertRefused(catchThrowable(() -> plan().map(ITEMS, outer -> plan().map(ITEMS, inner -> inner))));
    }

    @Test
    void aNestedCallThatCannotGetItsThreadBackFailsToo() {
        start(8, 3);
        CompletableFuture<Integer> response = new CompletableFuture<>();
        Plan series = fanOut().series();
        Background<?> caller = Background.start(() -> plan().map(
                        List.of(1),
                        outer -> series.mapAsync(ITEMS, item -> response).get(20, TimeUnit.SECONDS)));
        eventually(() -> assertThat(response.getNumberOfDependents()).isOne());
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("scarce-"))
                .hasSize(1));
        response.complete(0);
        assertRefused(caller.failure().getCause());
    }

    private static void assertRefused(Throwable thrown) {
        assertThat(thrown)
                .isInstanceOf(FanOutException.class)
                .hasMessageContaining("no thread could be created")
                .hasCauseInstanceOf(OutOfMemoryError.class);
    }

    private void start(int maxThreads, int threads) {
        threadsLeft.release(threads);
        ExecutorSettings settings =
                new ExecutorSettings(maxThreads, "scarce-", Duration.ZERO, Duration.ZERO, false, false, borrowed);
        Threads scarce = new Threads(settings, task -> {
            if (!threadsLeft.tryAcquire()) {
                afterRefusal.run();
                throw new OutOfMemoryError("unable to create native thread");
            }
            return new Thread(task);
        });
        engine = new Engine(settings, new Bare(), scarce, System::nanoTime);
    }

    private FanOut fanOut() {
        return new DefaultFanOut(engine, new Gates(Map.of(), engine.timer()));
    }

    private Plan plan() {
        return fanOut().parallel();
    }

    private static final class Bare implements Surroundings {

        @Override
        public boolean inTransaction() {
            return false;
        }

        @Override
        public CallContext capture(int threads, boolean blocking) {
            return CallContext.NONE;
        }

        @Override
        public List<FanOutListener> listenersFor(RunningCall call) {
            return List.of();
        }
    }
}
