package dev.fanout;

import org.jspecify.annotations.Nullable;

/** A call ran past its {@code timeout} or the shutdown timeout, or a slice ran past its {@code sliceTimeout}. */
public class FanOutTimeoutException extends FanOutException {

    private static final long serialVersionUID = 1L;

    /** Creates the failure of one slice. */
    public FanOutTimeoutException(String message) {
        super(message);
    }

    /** Creates the failure of a whole call. */
    public FanOutTimeoutException(String message, @Nullable Throwable cause, FanOutReport report) {
        super(message, cause, report);
    }
}
