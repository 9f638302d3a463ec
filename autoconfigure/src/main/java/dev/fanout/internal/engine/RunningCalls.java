package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.Progress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls in progress. While there are any, it looks once a second for slow ones and logs their progress. */
final class RunningCalls {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);
    private static final long LOG_EVERY_LOOKS = 10;
    private static final int MAX_LINES_PER_LOOK = 10;

    /** {@code firstLook} is the number of the first look that it was there for, so a look touches only the calls due. */
    private record Watched(Call call, long firstLook) {}

    /** By id, which is cheaper than the identity hash that every call would pay for. */
    private final Map<Long, Watched> calls = new ConcurrentHashMap<>();

    private final ScheduledExecutorService timer;
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Future<?> watch;

    /** Written by the timer alone. */
    private volatile long nextLook;

    RunningCalls(ScheduledExecutorService timer) {
        this.timer = timer;
    }

    void add(Call call) {
        calls.put(call.id, new Watched(call, nextLook));
        watch();
    }

    void remove(Call call) {
        calls.remove(call.id);
    }

    List<Call> snapshot() {
        return calls.values().stream().map(Watched::call).toList();
    }

    /** Frees the timer's thread now rather than within a second. */
    void stopWatching() {
        Future<?> next = watch;
        if (next != null && next.cancel(false)) {
            watching.set(false);
        }
    }

    private void watch() {
        if (!watching.get() && watching.compareAndSet(false, true)) {
            watch = timer.schedule(this::look, 1, TimeUnit.SECONDS);
        }
    }

    private void look() {
        long look = nextLook;
        nextLook = look + 1;
        try {
            if (logger.isInfoEnabled()) {
                logSlowCalls(look);
            }
        } finally {
            watching.set(false);
            if (!calls.isEmpty()) {
                watch();
            }
        }
    }

    /** Writes a bounded number of lines, as every timeout waits behind them. */
    private void logSlowCalls(long look) {
        int due = 0;
        for (Watched watched : calls.values()) {
            Call call = watched.call();
            long age = look - watched.firstLook();
            if (age > 0 && age % LOG_EVERY_LOOKS == 0 && !call.isDormant() && ++due <= MAX_LINES_PER_LOOK) {
                logger.info(
                        "{} is still running: {}; {}",
                        call.job.name(),
                        describe(call.progress()),
                        describeWait(call.status));
            }
        }
        if (due > MAX_LINES_PER_LOOK) {
            logger.info("{} more calls are still running after ten seconds or longer", due - MAX_LINES_PER_LOOK);
        }
    }

    private static String describeWait(RunningCall call) {
        return switch (call.waitingFor()) {
            case SHARED_LIMIT ->
                "waiting for shared limit '"
                        + Objects.requireNonNull(call.settings().limiter()).name() + "'";
            case THREAD -> "waiting for a thread";
            case RUNNING_SLICES -> call.running() + " in flight";
            case CALLER -> "waiting for its input";
        };
    }

    private static String describe(Progress progress) {
        double perSecond = progress.done() * 1e9 / progress.elapsed().toNanos();
        OptionalLong total = progress.total();
        String left = total.isPresent() && progress.done() > 0
                ? "about " + Math.round((total.getAsLong() - progress.done()) / perSecond) + "s left"
                : "time left unknown";
        return String.format(
                Locale.ROOT,
                "%d%s items done (%d failed) in %ds, %.1f/s, %s",
                progress.done(),
                total.isPresent() ? " of " + total.getAsLong() : "",
                progress.failed(),
                progress.elapsed().toSeconds(),
                perSecond,
                left);
    }
}
