package dev.fanout.internal.call;

/** Hands out slice numbers, each once. One thread at a time releases and seals, and any thread claims. */
interface SliceQueue {

    long NONE = -1;

    /** Lets the slices below {@code end} be claimed. */
    void release(long end);

    /** Says that nothing more will be released. */
    void seal();

    /** Returns the next slice, which must then be run, or {@link #NONE} if there is none for now. */
    long claim();

    /** Says that a claimed slice has really ended. */
    void finished(long slice);

    /** Returns how many slices could be claimed now. It may overstate until a claim has failed. */
    long available();

    /** Returns how many released slices wait for others to finish. */
    long heldBack();

    /** Ends the claims of a slice and all later ones. Every slice before it is one that was claimed or held back. */
    void closeFrom(long slice);

    /** Whether no claim will ever succeed again. */
    boolean isExhausted();

    /** Whether a slice that has no outcome yet was claimed. Valid once the queue is closed. */
    boolean wasClaimed(long slice);
}
