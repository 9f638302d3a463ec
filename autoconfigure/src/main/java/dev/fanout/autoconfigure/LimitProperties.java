package dev.fanout.autoconfigure;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The {@code fanout.limits.<name>.*} properties.
 *
 * @param concurrency Most slices in flight.
 * @param rate Most slice starts, evenly spaced, such as 100/s, 600/m or 5000/h.
 * @param weightRate Most weight of the slices that start, evenly spaced, such as 1000000/m.
 * @param adaptive Whether the limit follows what the service takes, with the concurrency as its ceiling.
 * @param stallTimeout How long every permit may be out, with none coming back, before waiting calls fail. Defaults to 5m.
 * @param cluster Whether the limit holds across every instance, through the application's Redis client.
 * @param lease How long the permits of a dead instance stay taken. Cluster only. Defaults to 30s.
 * @param clusterTimeout How long a call waits while Redis is unreachable. Cluster only. Defaults to 10s.
 */
public record LimitProperties(
        @Nullable Integer concurrency,
        @Nullable String rate,
        @Nullable String weightRate,
        @Nullable Boolean adaptive,
        @Nullable Duration stallTimeout,
        @Nullable Boolean cluster,
        @Nullable Duration lease,
        @Nullable Duration clusterTimeout) {}
