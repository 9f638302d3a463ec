package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The {@code fanout.executor} properties, resolved.
 *
 * @param borrowed the user's executor, if its threads are to be used
 */
public record ExecutorSettings(
        int maxThreads,
        String threadNamePrefix,
        Duration keepAlive,
        Duration shutdownTimeout,
        boolean virtual,
        boolean sequential,
        @Nullable Executor borrowed) {

    public static int defaultMaxThreads(boolean virtual) {
        return virtual ? 10_000 : 256;
    }

    public static boolean supportsVirtualThreads() {
        return Runtime.version().feature() >= 21;
    }
}
