package dev.fanout.internal.slice;

/** A call's items: all in memory, or pulled as slots free up. */
public sealed interface Input permits Slices, LazyInput {}
