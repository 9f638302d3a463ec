/** What the engine is given and gives back, free of declared types: an input cut into slices, and their combined results. */
@NullMarked
package dev.fanout.internal.slice;

import org.jspecify.annotations.NullMarked;
