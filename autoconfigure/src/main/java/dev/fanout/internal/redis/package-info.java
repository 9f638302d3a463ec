/**
 * Limits that hold across a cluster, on Redis.
 *
 * <p><b>Format 2</b> is one key for each limit, <code>fanout:{name}:state</code>. It holds JSON, with durations in
 * milliseconds. An instance refuses a format that is newer than its own.
 *
 * <pre>
 * format               2
 * time                 Redis's TIME at the last write, from which the durations count
 * settings.configured  concurrency, rate and weightRate (per millisecond) of the latest deployment, and at what time
 * settings.override    concurrency from setConcurrency, at what time, and the configured base that it replaces
 * pause                what is left of a pause
 * starts, weight       what has been granted and not yet run down at the rate
 * leases.(instance)    the lease's length and age, and the sequence number of its last request
 *   permits, turns     how many it has held, how many more are wanted, and how long it has waited;
 *                      a turn is the right to start the next slice under a weight rate
 *   weighed            the number of the last slice whose weight was charged
 *   outerLimits        the limits from inside which it waits, by which instances find opposite orders
 * </pre>
 *
 * <p><b>Format 1</b> is read and never written. Its concurrency is taken over when the key above is created. Its keys
 * have the same prefix:
 *
 * <pre>
 * permits, permits:timeout        the number of free permits and the set of those in use, which add up to the concurrency
 * configured                      the concurrency of the latest deployment
 * pause                           exists during a pause, which is honoured for as long as it does
 * rate, rate:value, rate:permits  Redisson's rate limiter, which is not read
 * </pre>
 */
@NullMarked
package dev.fanout.internal.redis;

import org.jspecify.annotations.NullMarked;
