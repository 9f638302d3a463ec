package dev.fanout.internal.engine;

import dev.fanout.FailurePolicy;
import dev.fanout.Progress;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.limit.Gate;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the calls of one method or plan are scheduled.
 *
 * @param limit the limit of {@link Mode#LIMITED}; the other modes imply theirs
 */
public record CallSpec(
        Mode mode,
        int limit,
        FailurePolicy onFailure,
        @Nullable Duration timeout,
        @Nullable Duration sliceTimeout,
        TransactionPolicy transaction,
        @Nullable Gate gate,
        @Nullable Keys keys,
        @Nullable Consumer<Progress> onProgress) {

    /** Slices whose item gives equal keys start in input order, {@code perKey} at a time. */
    public record Keys(String expression, Function<@Nullable Object, @Nullable Object> ofItem, int perKey) {}

    boolean hasTimeout() {
        return timeout != null || sliceTimeout != null;
    }
}
