package dev.fanout.internal.context;

/** Goes once {@code StandaloneFanOut} makes a {@link ContextCapture} itself. */
public final class MdcCapture extends ContextCapture {}
