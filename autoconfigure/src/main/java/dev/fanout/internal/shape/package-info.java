/** Reads a method's signature: how to split its arguments, and how to combine its results. */
@NullMarked
package dev.fanout.internal.shape;

import org.jspecify.annotations.NullMarked;
