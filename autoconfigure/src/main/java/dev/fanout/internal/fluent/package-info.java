/** The {@code FanOut} bean: plans that turn lambdas into jobs for the engine. */
@NullMarked
package dev.fanout.internal.fluent;

import org.jspecify.annotations.NullMarked;
