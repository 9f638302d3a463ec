package dev.fanout.internal.outcome;

import org.jspecify.annotations.Nullable;

/**
 * Why a call stops early.
 *
 * @param firstUnwanted the first slice that may no longer start
 * @param text continues "stopped because" or "ran past" in the caller's exception
 */
public record StopReason(
        Kind kind,
        long firstUnwanted,
        String text,
        @Nullable Throwable cause) {

    /** What becomes of the slices that are running, from the mildest on. */
    public enum Effect {
        AWAIT,
        /** Subscriptions are disposed of, and other slices are awaited. */
        DISPOSE,
        INTERRUPT,
        /** They are interrupted, and the call ends without them. */
        ABANDON
    }

    /** Of several reasons, the one that stands last here decides what the caller gets. */
    public enum Kind {
        /** A slice failed, or gave a result that ends the call. */
        SLICE(Effect.AWAIT),
        /** A slice failed under {@code CANCEL}. */
        SLICE_CANCELLING(Effect.INTERRUPT),
        /** What the slices left in their context could not be handed back to the caller. */
        CONTEXT_LOST(Effect.AWAIT),
        INPUT_FAILED(Effect.AWAIT),
        NESTED_TOO_DEEP(Effect.AWAIT),
        /** A thread, a permit or the caller's context could not be had. */
        ABORTED(Effect.AWAIT),
        OUT_OF_MEMORY(Effect.AWAIT),
        TIMED_OUT(Effect.ABANDON),
        /** The caller wanted one success, and has it. */
        SATISFIED(Effect.INTERRUPT),
        /** The slices cannot run safely: they touched a fenced transaction, or need the caller's thread. */
        REFUSED(Effect.AWAIT),
        CANCELLED(Effect.DISPOSE),
        INTERRUPTED(Effect.INTERRUPT);

        private final Effect effect;

        Kind(Effect effect) {
            this.effect = effect;
        }
    }

    public static final StopReason SLICE_CANCELLING = of(Kind.SLICE_CANCELLING, null);
    public static final StopReason SATISFIED = of(Kind.SATISFIED, null);
    public static final StopReason CANCELLED = of(Kind.CANCELLED, null);
    public static final StopReason INTERRUPTED = of(Kind.INTERRUPTED, null);

    /** Made in advance, as there may be no memory for it later. */
    public static final StopReason OUT_OF_MEMORY = of(Kind.OUT_OF_MEMORY, null);

    public static StopReason of(Kind kind, @Nullable Throwable cause) {
        return new StopReason(kind, 0, "", cause);
    }

    /** Earlier slices still run, as they would have in a loop. */
    public static StopReason after(long slice) {
        return new StopReason(Kind.SLICE, slice + 1, "", null);
    }

    /** Slices that were read before the failure still run. */
    public static StopReason inputFailed(Throwable failure) {
        return of(Kind.INPUT_FAILED, failure);
    }

    public static StopReason aborted(String text, @Nullable Throwable cause) {
        return new StopReason(Kind.ABORTED, 0, text, cause);
    }

    public static StopReason noThread(OutOfMemoryError cause) {
        return aborted(
                "no thread could be created for it; lower fanout.executor.max-threads, or raise the system's limit",
                cause);
    }

    public static StopReason timedOut(String text) {
        return new StopReason(Kind.TIMED_OUT, 0, text, null);
    }

    /** Whether it keeps any slice from starting. A failed input only ends the supply of them. */
    public boolean dropsSlices() {
        return kind != Kind.INPUT_FAILED;
    }

    public Effect effect() {
        return kind.effect;
    }

    /** Whether it counts even after the last slice has ended, because it comes from whoever takes the outcome. */
    public boolean comesFromCaller() {
        return kind == Kind.CANCELLED || kind == Kind.INTERRUPTED || kind == Kind.CONTEXT_LOST;
    }

    boolean outranks(Kind other) {
        return kind.compareTo(other) > 0;
    }
}
