/** What became of a call's slices, and what its caller gets. */
@NullMarked
package dev.fanout.internal.outcome;

import org.jspecify.annotations.NullMarked;
