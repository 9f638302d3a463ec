package dev.fanout.internal.slice;

import org.jspecify.annotations.Nullable;

/** A column's range, and the argument that was cut from it as its slice left it. */
record Change(int from, int to, @Nullable Object argument) {}
