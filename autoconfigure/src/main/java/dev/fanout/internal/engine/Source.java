package dev.fanout.internal.engine;

/**
 * Hands out slice numbers. One thread at a time releases and seals; any thread claims. A claimed slice always runs.
 */
interface Source {

    long NONE = -1;

    /** Makes the slices below {@code end} claimable. */
    void release(long end);

    /** Says that nothing more will be released. */
    void seal();

    /** Returns the next slice, or {@link #NONE} if there is none for now. */
    long claim();

    /** Says that a claimed slice has really ended. */
    void finished(long slice);

    /** Returns about how many slices have been claimed. */
    long claimed();

    /** Returns how many slices could be claimed now. */
    long available();

    /** Returns how many released slices wait for others to finish. */
    long heldBack();

    /** Ends all claims. */
    void close();

    /** Whether no claim will ever succeed again. */
    boolean isExhausted();

    /** Whether a slice that has no outcome yet was claimed. Valid after {@link #close}. */
    boolean wasClaimed(long slice);
}
