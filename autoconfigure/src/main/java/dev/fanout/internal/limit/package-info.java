/** Shared limits: who gets a permit next, and where permits are kept. */
@NullMarked
package dev.fanout.internal.limit;

import org.jspecify.annotations.NullMarked;
