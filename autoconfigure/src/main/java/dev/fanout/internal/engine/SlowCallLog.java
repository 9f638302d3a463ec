package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.Progress;
import dev.fanout.internal.call.Call;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says how far slow calls have come, and what each is waiting for. */
final class SlowCallLog {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    /** Every timeout waits behind these lines. */
    private static final int MAX_LINES = 10;

    private SlowCallLog() {}

    static void log(List<Call> calls) {
        if (!logger.isInfoEnabled()) {
            return;
        }
        List<Call> slow = calls.stream().filter(call -> !call.isDormant()).toList();
        for (Call call : slow.subList(0, Math.min(slow.size(), MAX_LINES))) {
            logger.info(
                    "{} is still running: {}; {}",
                    call.job().name(),
                    describe(call.status().progress()),
                    describeWait(call));
        }
        if (slow.size() > MAX_LINES) {
            logger.info("{} more calls are still running after ten seconds or longer", slow.size() - MAX_LINES);
        }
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

    private static String describeWait(Call call) {
        return switch (call.waitingFor()) {
            case SHARED_LIMIT ->
                "waiting for shared limit '"
                        + Objects.requireNonNull(call.job().settings().limiter())
                                .name() + "'";
            case THREAD -> "waiting for a thread";
            case RUNNING_SLICES -> call.running() + " in flight" + describeCallersLock(call);
            case CALLER -> "waiting for its input";
        };
    }

    /** The JVM tells which lock a platform thread is waiting for, and says nothing of a virtual one. */
    private static String describeCallersLock(Call call) {
        long[] ids = call.sliceThreads().stream().mapToLong(Thread::threadId).toArray();
        return Stream.of(ManagementFactory.getThreadMXBean().getThreadInfo(ids))
                .filter(info ->
                        info != null && info.getLockOwnerId() == call.caller().threadId())
                .findFirst()
                .map(info -> "; a slice waits for the lock " + info.getLockName() + ", which its caller '"
                        + info.getLockOwnerName() + "' holds. Release the lock before the call, or use @Series")
                .orElse("");
    }
}
