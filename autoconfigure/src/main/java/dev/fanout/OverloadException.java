package dev.fanout;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Says that a service refused a slice for overload, so that an adaptive limit falls and {@code overloadRetries} applies.
 * It is not needed with Spring's HTTP clients, Feign, the AWS SDK or gRPC, whose own exceptions are recognised.
 */
public class OverloadException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final @Nullable Duration retryAfter;

    /** Creates a refusal that asks for no pause. */
    public OverloadException(String message) {
        super(message);
        this.retryAfter = null;
    }

    /** Creates a refusal that pauses the shared limit for that long, up to 5 minutes. */
    public OverloadException(@Nullable Duration retryAfter, @Nullable Throwable cause) {
        super("The service is overloaded" + (retryAfter == null ? "" : "; retry after " + retryAfter), cause);
        this.retryAfter = retryAfter;
    }

    /** Returns the pause that the service asked for, if any. */
    public @Nullable Duration retryAfter() {
        return retryAfter;
    }
}
