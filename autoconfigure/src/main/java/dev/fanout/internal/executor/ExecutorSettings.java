package dev.fanout.internal.executor;

import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The {@code fanout.executor} properties, resolved.
 *
 * @param userExecutor the executor that {@code bean-name} names, if any
 */
public record ExecutorSettings(
        int maxThreads,
        String threadNamePrefix,
        Duration keepAlive,
        Duration shutdownTimeout,
        boolean virtual,
        boolean sequential,
        @Nullable Executor userExecutor) {

    public static int defaultMaxThreads(boolean virtual) {
        return virtual ? 10_000 : 256;
    }

    boolean poolsThreads() {
        return !virtual && !keepAlive.isZero();
    }

    /** Whether a worker may go on to a second call. */
    boolean reusesThreads() {
        return userExecutor != null || poolsThreads();
    }
}
