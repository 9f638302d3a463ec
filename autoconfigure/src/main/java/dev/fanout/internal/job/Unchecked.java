package dev.fanout.internal.job;

/** Lets the user's own exception through, checked or not, where a signature cannot declare it. */
public final class Unchecked {

    private Unchecked() {}

    /** Never returns; the return type lets a caller write {@code throw}. */
    @SuppressWarnings("unchecked")
    public static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }
}
