/** Tells whether a caller has a transaction, and keeps fenced slices away from it. */
@NullMarked
package dev.fanout.internal.transaction;

import org.jspecify.annotations.NullMarked;
