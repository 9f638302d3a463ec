package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.job.Durations;
import dev.fanout.internal.outcome.StopReason;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls in progress. While there are any, it looks once a second for slow ones; at shutdown it waits for them. */
final class CallRegistry {

    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final long CHECKS_PER_LOG = 10;
    private static final long DRAIN_POLL_MILLIS = 5;

    private enum Phase {
        OPEN,
        DRAINING,
        CLOSED
    }

    /** {@code firstCheck} is the number of the first check that the call was there for. */
    private record Entry(Supplier<@Nullable Call> call, long firstCheck) {}

    private final EngineThreads threads;
    private final Map<Long, Entry> calls = new ConcurrentHashMap<>();
    private final AtomicLong ids = new AtomicLong();
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Future<?> watch;
    private volatile Phase phase = Phase.OPEN;

    /** Written by the timer alone. */
    private volatile long nextCheck;

    CallRegistry(EngineThreads threads) {
        this.threads = threads;
    }

    long nextId() {
        return ids.incrementAndGet();
    }

    void add(Call call, boolean weakly) {
        Supplier<@Nullable Call> reference = weakly ? new WeakReference<>(call)::get : () -> call;
        calls.put(call.status().id(), new Entry(reference, nextCheck));
        watch();
    }

    void remove(long id) {
        calls.remove(id);
    }

    List<Call> snapshot() {
        return callsOf(calls.values().stream());
    }

    private static List<Call> callsOf(Stream<Entry> entries) {
        return entries.flatMap(entry -> Stream.ofNullable(entry.call().get())).toList();
    }

    private void watch() {
        if (!watching.get() && watching.compareAndSet(false, true)) {
            try {
                watch = threads.schedule(this::check, CHECK_INTERVAL);
            } catch (OutOfMemoryError noTimerThread) {
                // A call can do without the log.
                watching.set(false);
            }
        }
    }

    private void check() {
        long check = nextCheck;
        nextCheck = check + 1;
        try {
            SlowCallLog.log(callsOf(calls.values().stream()
                    .filter(entry ->
                            check > entry.firstCheck() && (check - entry.firstCheck()) % CHECKS_PER_LOG == 0)));
        } finally {
            watching.set(false);
            if (!calls.isEmpty()) {
                watch();
            }
        }
    }

    /** A call that shutdown is waiting for keeps the executor for its nested calls. */
    boolean barsFromExecutor(Nesting nesting) {
        return phase == Phase.CLOSED || (phase == Phase.DRAINING && !nesting.isInsideExecutorCall());
    }

    boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    /** Gives the calls that are running now the timeout, and stops those that outlast it. */
    void close(Duration timeout) throws InterruptedException {
        phase = Phase.DRAINING;
        long lastId = ids.get();
        Predicate<Call> awaited =
                call -> (call.status().id() <= lastId || call.placement().onExecutor()) && !call.isDormant();
        try {
            long since = System.nanoTime();
            long timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
            while (snapshot().stream().anyMatch(awaited) && System.nanoTime() - since < timeoutNanos) {
                Thread.sleep(DRAIN_POLL_MILLIS);
            }
        } finally {
            phase = Phase.CLOSED;
            StopReason timedOut = StopReason.timedOut("the shutdown timeout of " + Durations.format(timeout));
            // On the timer, like any timeout, so that no continuation of a future runs on the closing thread.
            for (Call call : snapshot().stream().filter(awaited).toList()) {
                Future<?> _ = threads.schedule(() -> call.stop(timedOut), Duration.ZERO);
            }
            Future<?> next = watch;
            if (next != null && next.cancel(false)) {
                watching.set(false);
            }
        }
    }

    void reopen() {
        phase = Phase.OPEN;
    }
}
