/** One call in progress, from the claim of a slice to its outcome. */
@NullMarked
package dev.fanout.internal.call;

import org.jspecify.annotations.NullMarked;
