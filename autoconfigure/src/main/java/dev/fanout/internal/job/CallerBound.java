package dev.fanout.internal.job;

/**
 * Says that a call's slices depend on something that exists only on the caller's thread. They then run there one by
 * one, with a warning, or the call fails if it may not use that thread.
 */
@SuppressWarnings("serial") // It never leaves the engine.
public final class CallerBound extends RuntimeException {

    /** What binds the slices to the thread. Its name, in lower case, is the value of the tag {@code serial}. */
    public enum Kind {
        TRANSACTION,
        SESSION,
        CONTEXT
    }

    private final Kind kind;
    private final String reason;
    private final String fix;

    /**
     * @param reason follows the method's name, as in "was called inside a transaction"
     * @param fix one or more whole sentences
     */
    public CallerBound(Kind kind, String reason, String fix) {
        super(reason, null, false, false);
        this.kind = kind;
        this.reason = reason;
        this.fix = fix;
    }

    public Kind kind() {
        return kind;
    }

    public String reason() {
        return reason;
    }

    public String fix() {
        return fix;
    }
}
