package dev.fanout.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOutListener;
import dev.fanout.internal.limit.Gate;
import dev.fanout.internal.limit.Gates;
import dev.fanout.internal.limit.LocalPermitStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.test.util.ReflectionTestUtils;

/**
 * The real engine on the test's own thread, which plays each worker and timer task in turn. So a test can stop at any
 * state, and unless a caller blocks, a lost wake-up fails an assertion at once. What is to happen while a slice runs goes inside
 * that slice. As an extension, it finishes every call and checks that nothing is left.
 */
final class Rig implements Surroundings, AfterEachCallback {

    /** The slices that have started, such as {@code a0} and {@code b0} for the first of the first two calls. */
    final List<String> starts = new ArrayList<>();

    final List<FanOutListener> listeners = new ArrayList<>();

    SteppedThreads threads;
    Engine engine;
    Gate gate;
    CallContext context = CallContext.NONE;
    boolean inTransaction;

    /** The most threads that the last call said it would use. */
    int capturedFor;

    private final List<Script> scripts = new ArrayList<>();

    Rig() {
        use(new SteppedThreads(8, false, Duration.ZERO));
    }

    void withThreads(int maxThreads) {
        use(new SteppedThreads(maxThreads, false, Duration.ZERO));
    }

    void borrowingThreads(int maxThreads) {
        use(new SteppedThreads(maxThreads, true, Duration.ZERO));
    }

    void withShutdownTimeout(Duration timeout) {
        use(new SteppedThreads(8, false, timeout));
    }

    private void use(SteppedThreads stepped) {
        threads = stepped;
        engine = stepped.engine(this);
        gate = new Gates(
                        Map.of("db", new LocalPermitStore(1, null, stepped.timer)),
                        stepped.timer,
                        stepped.timer::currentTimeNanos)
                .get("db");
    }

    /** Prepares a call over 0, 1, 2 and so on. It is nested only if this is called from a slice. */
    Script call(int items) {
        Script script = new Script(this, Character.toString('a' + scripts.size()), items);
        scripts.add(script);
        return script;
    }

    /** Plays the worker that was asked for first, until it finds nothing to do. */
    void step() {
        threads.workers.remove().run();
    }

    /** Plays the next worker at once, on the thread that asks for it, as if it had won every race. */
    void withInstantWorker() {
        threads.onWorker = worker -> {
            threads.onWorker = threads.workers::add;
            worker.run();
        };
    }

    Dispatcher dispatcher() {
        return (Dispatcher) ReflectionTestUtils.getField(engine, "dispatcher");
    }

    /** Plays threads until no more are asked for. */
    void work() {
        List<Queue<Runnable>> queues = List.of(threads.workers, threads.standIns, threads.reporters);
        for (int played = 0; queues.stream().anyMatch(queue -> !queue.isEmpty()); played++) {
            assertThat(played).as("threads asked for").isLessThan(10_000);
            queues.forEach(queue -> Optional.ofNullable(queue.poll()).ifPresent(Runnable::run));
        }
    }

    @Override
    public void afterEach(ExtensionContext test) {
        assertThat(Thread.interrupted()).as("an interrupt is left").isFalse();
        threads.refusing = false;
        List.copyOf(scripts).forEach(Script::letFinish);
        work();
        threads.timer.advance(Duration.ofSeconds(2));
        assertThat(engine.runningCalls()).as("running calls").isEmpty();
        assertThat(engine.activeThreads()).as("active threads").isZero();
        assertThat(engine.waitingCalls()).as("waiting calls").isZero();
        assertThat(gate.inFlight()).as("permits").isZero();
        assertThat(gate.hasWaiters()).as("calls wait for a permit").isFalse();
        assertThat(threads.timer.pending()).as("timer tasks").isEmpty();
        assertThat(Lane.current()).isNull();
    }

    @Override
    public boolean inTransaction() {
        return inTransaction;
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        capturedFor = threads;
        return context;
    }

    @Override
    public List<FanOutListener> listenersFor(RunningCall call) {
        scripts.get(call.methodName().charAt(0) - 'a').status = call;
        return listeners;
    }
}
