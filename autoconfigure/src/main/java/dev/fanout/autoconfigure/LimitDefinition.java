package dev.fanout.autoconfigure;

import dev.fanout.internal.job.Durations;
import dev.fanout.internal.limit.AdaptiveStore;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.limit.Rate;
import dev.fanout.internal.redis.ClusterLimit;
import dev.fanout.internal.shape.MisuseException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/** Checks one entry of {@code fanout.limits}, and makes its store. */
record LimitDefinition(String name, LimitProperties properties) {

    private static final Duration DEFAULT_LEASE = Duration.ofSeconds(30);
    private static final Duration DEFAULT_CLUSTER_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofDays(1);

    PermitStore toStore(ConfigurableBeanFactory beans, ScheduledExecutorService timer) {
        boolean adaptive = Boolean.TRUE.equals(properties.adaptive());
        if (adaptive && properties.concurrency() == null) {
            throw invalid(
                    "adaptive", true, "the limit has no ceiling", "set " + property("concurrency") + " (such as 200)");
        }
        if (properties.concurrency() == null && properties.rate() == null && properties.weightRate() == null) {
            throw new MisuseException(
                    "The shared limit fanout.limits." + name + " has neither a concurrency nor a rate.",
                    "set " + property("concurrency") + " (such as 20), " + property("rate")
                            + " (such as 100/s) or both.");
        }
        Duration lease = clusterOnly("lease", properties.lease(), DEFAULT_LEASE);
        Duration timeout = clusterOnly("cluster-timeout", properties.clusterTimeout(), DEFAULT_CLUSTER_TIMEOUT);
        Rate rate = rate("rate", properties.rate());
        Rate weightRate = rate("weight-rate", properties.weightRate());
        PermitStore store = Boolean.TRUE.equals(properties.cluster())
                ? ClusterStores.of(
                        new ClusterLimit(name, concurrency(), rate, weightRate, lease, timeout), beans, timer)
                : new LocalPermitStore(concurrency(), rate, weightRate, timer, System::nanoTime);
        return adaptive ? new AdaptiveStore(store, timer, System::nanoTime) : store;
    }

    Duration stallTimeout() {
        Duration timeout = Objects.requireNonNullElse(properties.stallTimeout(), Limiters.DEFAULT_STALL_TIMEOUT);
        if (timeout.compareTo(Limiters.MIN_STALL_TIMEOUT) < 0) {
            throw invalid(
                    "stall-timeout", Durations.format(timeout), "that is too short", "give at least 100ms, such as 5m");
        }
        return timeout;
    }

    private int concurrency() {
        Integer concurrency = properties.concurrency();
        if (concurrency != null && concurrency < 1) {
            throw invalid(
                    "concurrency", concurrency, "that would let nothing run", "give a whole number of at least 1");
        }
        return concurrency == null ? PermitStore.UNBOUNDED : concurrency;
    }

    private @Nullable Rate rate(String key, @Nullable String rate) {
        try {
            return rate == null ? null : Rate.parse(rate);
        } catch (IllegalArgumentException malformed) {
            throw invalid(key, rate, "that is not a rate", "give " + Rate.FORMS);
        }
    }

    /** An explicit {@code cluster: false} lets a profile switch a cluster limit off and leave the rest as it is. */
    private Duration clusterOnly(String key, @Nullable Duration value, Duration fallback) {
        if (value == null) {
            return fallback;
        }
        String shown = Durations.format(value);
        if (properties.cluster() == null) {
            throw invalid(
                    key,
                    shown,
                    "that applies only to a cluster limit",
                    "set " + property("cluster") + " to true, or remove " + property(key));
        }
        if (value.compareTo(SHORTEST) < 0 || value.compareTo(LONGEST) > 0) {
            throw invalid(key, shown, "that is out of range", "give a duration from 100ms to 24h, such as 30s");
        }
        return value;
    }

    private MisuseException invalid(String key, @Nullable Object value, String cause, String action) {
        return new MisuseException(property(key) + " is '" + value + "', but " + cause + ".", action + ".");
    }

    private String property(String key) {
        return "fanout.limits." + name + "." + key;
    }
}
