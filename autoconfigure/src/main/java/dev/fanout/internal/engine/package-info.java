/** The one scheduler. Start at {@link dev.fanout.internal.engine.Engine}. */
@NullMarked
package dev.fanout.internal.engine;

import org.jspecify.annotations.NullMarked;
