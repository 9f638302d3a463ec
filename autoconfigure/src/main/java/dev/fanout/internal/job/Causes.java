package dev.fanout.internal.job;

import java.util.Objects;
import java.util.stream.Stream;

/** Looks through the wrappers of an exception. */
public final class Causes {

    /** A chain of causes may be circular. */
    private static final int MAX_CAUSES = 16;

    private Causes() {}

    /** Returns the failure itself, and then its causes. */
    public static Stream<Throwable> of(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }
}
