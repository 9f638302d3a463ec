package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.Progress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
    private static final long LOG_EVERY_SECONDS = 10;

    /** Each call, with the age in seconds at which it is next logged. */
    private final Map<Call, Long> calls = new ConcurrentHashMap<>();

    private final ScheduledExecutorService timer;
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Future<?> watch;

    RunningCalls(ScheduledExecutorService timer) {
        this.timer = timer;
    }

    void add(Call call) {
        calls.put(call, LOG_EVERY_SECONDS);
        watch();
    }

    void remove(Call call) {
        calls.remove(call);
    }

    List<Call> snapshot() {
        return List.copyOf(calls.keySet());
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
            watch = timer.schedule(this::logSlowCalls, 1, TimeUnit.SECONDS);
        }
    }

    private void logSlowCalls() {
        calls.forEach((call, due) -> {
            Progress progress = call.progress();
            if (progress.elapsed().toSeconds() >= due
                    && calls.replace(call, due, due + LOG_EVERY_SECONDS)
                    && !call.isDormant()) {
                logger.info("{} is still running: {}", call.name(), describe(progress));
            }
        });
        watching.set(false);
        if (!calls.isEmpty()) {
            watch();
        }
    }

    static String describe(Progress progress) {
        double perSecond = progress.done() * 1000.0 / progress.elapsed().toMillis();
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
