/** What the engine is asked to run: a job, its settings and its caller's context. */
@NullMarked
package dev.fanout.internal.job;

import org.jspecify.annotations.NullMarked;
