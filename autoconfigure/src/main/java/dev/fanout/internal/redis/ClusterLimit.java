package dev.fanout.internal.redis;

import dev.fanout.internal.limit.Rate;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One cluster limit, as this instance has it configured. */
public record ClusterLimit(
        String name,
        int concurrency,
        @Nullable Rate rate,
        @Nullable Rate weightRate,
        Duration lease,
        Duration timeout) {

    /** The braces keep a limit's keys on one node of a Redis Cluster. */
    String key(String part) {
        return "fanout:{" + name + "}:" + part;
    }
}
