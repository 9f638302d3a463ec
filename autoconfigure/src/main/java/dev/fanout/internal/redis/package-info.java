/** Shared limits that hold across a cluster, through Redis. */
@NullMarked
package dev.fanout.internal.redis;

import org.jspecify.annotations.NullMarked;
