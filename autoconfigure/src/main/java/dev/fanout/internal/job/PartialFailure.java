package dev.fanout.internal.job;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Thrown by the body of a streaming job whose slice gave some elements and then failed. */
@SuppressWarnings("serial") // It never leaves the engine.
public final class PartialFailure extends RuntimeException {

    private final List<@Nullable Object> elements;
    private final Throwable failure;

    private PartialFailure(List<@Nullable Object> elements, Throwable failure) {
        super(null, null, false, false);
        this.elements = elements;
        this.failure = failure;
    }

    /** Returns the failure as it is if no elements came before it. */
    public static Throwable after(List<@Nullable Object> elements, Throwable failure) {
        return elements.isEmpty() ? failure : new PartialFailure(elements, failure);
    }

    public List<@Nullable Object> elements() {
        return elements;
    }

    public Throwable failure() {
        return failure;
    }
}
