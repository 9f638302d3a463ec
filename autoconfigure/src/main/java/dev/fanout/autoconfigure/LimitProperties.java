package dev.fanout.autoconfigure;

import org.jspecify.annotations.Nullable;

/**
 * The {@code fanout.limits.<name>.*} properties.
 *
 * @param concurrency Most slices in flight.
 * @param rate Most slice starts, evenly spaced, such as 100/s, 600/m or 5000/h.
 */
public record LimitProperties(
        @Nullable Integer concurrency, @Nullable String rate) {}
