/** Fanout without a Spring context. */
@NullMarked
package dev.fanout.support;

import org.jspecify.annotations.NullMarked;
