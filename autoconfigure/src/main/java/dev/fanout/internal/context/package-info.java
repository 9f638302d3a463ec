/** Carries the caller's thread-bound context to the threads that run its slices. */
@NullMarked
package dev.fanout.internal.context;

import org.jspecify.annotations.NullMarked;
