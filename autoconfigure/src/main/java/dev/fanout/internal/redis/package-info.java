/** Shared limits that hold across a cluster, through Redisson. */
@NullMarked
package dev.fanout.internal.redis;

import org.jspecify.annotations.NullMarked;
