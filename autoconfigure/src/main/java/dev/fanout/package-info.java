/** Fanout's public API: the annotations, the {@link dev.fanout.FanOut} bean and what they report. */
@NullMarked
package dev.fanout;

import org.jspecify.annotations.NullMarked;
