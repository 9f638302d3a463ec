package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** Takes an engine from open, through draining, to closed, and back for a context that is started again. */
final class Shutdown {

    private static final Duration THREAD_EXIT_PATIENCE = Duration.ofMillis(500);
    private static final long POLL_MILLIS = 5;

    private enum Phase {
        OPEN,
        DRAINING,
        CLOSED
    }

    private final Duration timeout;
    private final RunningCalls calls;
    private final Dispatcher dispatcher;
    private final Threads threads;
    private volatile Phase phase = Phase.OPEN;

    Shutdown(Duration timeout, RunningCalls calls, Dispatcher dispatcher, Threads threads) {
        this.timeout = timeout;
        this.calls = calls;
        this.dispatcher = dispatcher;
        this.threads = threads;
    }

    /** A call that is being waited for keeps the executor for its nested calls. */
    boolean barsFromExecutor(Lineage lineage) {
        return phase == Phase.CLOSED || (phase == Phase.DRAINING && lineage.level() == 0);
    }

    boolean isComplete() {
        return phase == Phase.CLOSED;
    }

    void run(LongSupplier lastCallId, Runnable beforeThreadsEnd) {
        phase = Phase.DRAINING;
        long lastId = lastCallId.getAsLong();
        Predicate<Call> awaited = call -> (call.id <= lastId || call.placement.onExecutor()) && !call.isDormant();
        boolean interrupted = !drain(awaited);
        phase = Phase.CLOSED;
        Halt timedOut = Halt.timedOut("the shutdown timeout", timeout);
        // On the timer, like any timeout, so that no continuation of a future runs on the closing thread.
        calls.snapshot().stream()
                .filter(awaited)
                .forEach(call -> threads.timer().execute(() -> call.timeOut(timedOut, true)));
        calls.stopWatching();
        beforeThreadsEnd.run();
        dispatcher.setResting(true);
        try {
            threads.rest(THREAD_EXIT_PATIENCE);
        } catch (InterruptedException hurry) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns false if the wait was interrupted. */
    private boolean drain(Predicate<Call> awaited) {
        long since = System.nanoTime();
        long patience = TimeUnit.NANOSECONDS.convert(timeout);
        try {
            while (calls.snapshot().stream().anyMatch(awaited) && System.nanoTime() - since < patience) {
                Thread.sleep(POLL_MILLIS);
            }
            return true;
        } catch (InterruptedException hurry) {
            return false;
        }
    }

    void undo() {
        threads.resume();
        dispatcher.setResting(false);
        phase = Phase.OPEN;
    }
}
