package dev.fanout.engine;

import static dev.fanout.testing.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Surroundings;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.transaction.CallerTransaction;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/** The {@code FanOut} bean on real threads, with a clock that moves only when the test says so. */
final class Stepped implements Surroundings {

    final SteppedTimer timer = new SteppedTimer();
    final Engine engine;
    final FanOut fanOut;
    final Limiter db;

    /** Each slice's start and outcome, such as {@code 0 SUCCEEDED}. */
    final Queue<String> events = new ConcurrentLinkedQueue<>();

    /** What each call captures from its caller. */
    volatile CallContext context = CallContext.NONE;

    Stepped() {
        this(Fixtures.ELSEWHERE);
    }

    Stepped(Executor threads) {
        ExecutorSettings settings =
                new ExecutorSettings(256, "", Duration.ofMinutes(1), Duration.ZERO, false, false, null);
        engine = new Engine(
                settings, this, new CallerTransaction(), new EngineThreads(settings, timer::now, timer, threads));
        Limiters limiters =
                new Limiters(Map.of("db", new LocalPermitStore(100, null, null, timer, timer::now)), timer, timer::now);
        fanOut = new DefaultFanOut(engine, limiters);
        db = limiters.get("db");
    }

    void advance(Duration time) {
        timer.advance(time);
    }

    /** Waits until this many tasks have been scheduled with this delay, and moves the clock on by it. */
    void expire(int alarms, Duration delay) {
        eventually(() -> assertThat(timer.pending()).filteredOn(delay::equals).hasSize(alarms));
        timer.advance(delay);
    }

    void assertIdle() {
        eventually(() -> {
            assertThat(engine.runningCalls()).isEmpty();
            assertThat(List.of(engine.activeThreads(), engine.waitingCalls(), db.inFlight(), db.waiting()))
                    .containsOnly(0);
            assertThat(db.hasWaiters()).isFalse();
        });
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        return context;
    }

    @Override
    public List<FanOutListener> listenersFor(CallName name) {
        return List.of(new FanOutListener() {
            @Override
            public void sliceStarted(FanOutCall call, long index) {
                events.add(index + " started");
            }

            @Override
            public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
                events.add(index + " " + state);
            }
        });
    }
}
