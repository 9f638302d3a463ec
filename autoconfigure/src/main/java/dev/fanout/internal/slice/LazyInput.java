package dev.fanout.internal.slice;

/**
 * Items that only the calling thread may pull.
 *
 * @param items opened at the first pull
 * @param sliceWhenEmpty whether an input with no items still makes one, empty, slice
 */
public record LazyInput(Iterable<?> items, Batching batching, Packer packer, boolean sliceWhenEmpty) implements Input {}
