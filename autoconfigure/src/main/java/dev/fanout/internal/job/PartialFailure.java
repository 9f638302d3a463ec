package dev.fanout.internal.job;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Thrown by the body of a streaming job whose slice gave some elements and then failed. */
@SuppressWarnings("serial") // It never leaves the engine.
public final class PartialFailure extends RuntimeException {

    private final List<@Nullable Object> elements;
    private final Throwable failure;

    public PartialFailure(List<@Nullable Object> elements, Throwable failure) {
        super(null, null, false, false);
        this.elements = elements;
        this.failure = failure;
    }

    public List<@Nullable Object> elements() {
        return elements;
    }

    public Throwable failure() {
        return failure;
    }
}
