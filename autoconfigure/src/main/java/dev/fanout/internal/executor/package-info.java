/** Threads, and how they are shared among calls. */
@NullMarked
package dev.fanout.internal.executor;

import org.jspecify.annotations.NullMarked;
