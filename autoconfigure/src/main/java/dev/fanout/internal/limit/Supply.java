package dev.fanout.internal.limit;

/** What a call gets its permits from: the limit itself, or the permit of an ancestor that it borrows. */
sealed interface Supply permits Limiter, Permit {}
