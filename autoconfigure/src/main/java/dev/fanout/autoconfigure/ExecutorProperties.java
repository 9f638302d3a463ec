package dev.fanout.autoconfigure;

import dev.fanout.internal.shape.MisuseException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code fanout.executor.*} properties.
 *
 * @param maxThreads Most threads that run slices. Defaults to 256 platform threads, or 10000 virtual ones.
 * @param threadNamePrefix Prefix of the threads' names.
 * @param keepAlive How long an idle platform thread is kept.
 * @param shutdownTimeout How long running calls get to finish when the application stops.
 * @param beanName Name of an Executor bean whose threads to use instead.
 */
public record ExecutorProperties(
        @Nullable Integer maxThreads,
        @DefaultValue("fanout-") String threadNamePrefix,
        @DefaultValue("60s") Duration keepAlive,
        @DefaultValue("20s") Duration shutdownTimeout,
        @Nullable String beanName) {

    /** Not in the constructor, where Boot would report the failure as one of binding and drop the action. */
    void check() {
        if (maxThreads != null && maxThreads < 1) {
            throw new MisuseException(
                    "fanout.executor.max-threads is " + maxThreads + ", so no slice could run.",
                    "give a whole number of 1 or more, or remove the property.");
        }
        checkNotNegative("keep-alive", keepAlive);
        checkNotNegative("shutdown-timeout", shutdownTimeout);
    }

    private static void checkNotNegative(String property, Duration value) {
        if (value.isNegative()) {
            throw new MisuseException(
                    "fanout.executor." + property + " is " + value.toMillis() + "ms, which is negative.",
                    "give a duration of zero or more, such as 500ms, 20s or 1m, or remove the property.");
        }
    }
}
