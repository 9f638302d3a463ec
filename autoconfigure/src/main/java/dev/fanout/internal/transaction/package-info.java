/** Tells whether a caller has a transaction, which its slices could not take to another thread. */
@NullMarked
package dev.fanout.internal.transaction;

import org.jspecify.annotations.NullMarked;
