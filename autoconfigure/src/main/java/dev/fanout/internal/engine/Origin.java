package dev.fanout.internal.engine;

/** Where a call was made. A lazy result starts later, and perhaps elsewhere, but runs as if it had started there. */
public record Origin(CallContext context, Lineage lineage) {}
