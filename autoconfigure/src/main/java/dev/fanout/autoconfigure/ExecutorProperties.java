package dev.fanout.autoconfigure;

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
        @Nullable String beanName) {}
