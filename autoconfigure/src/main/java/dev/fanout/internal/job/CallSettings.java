package dev.fanout.internal.job;

import dev.fanout.FailurePolicy;
import dev.fanout.Progress;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.limit.Limiter;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the calls of one method or plan are scheduled.
 *
 * @param limit the limit of {@link Mode#LIMITED}; the other modes imply theirs
 * @param returnsEntities whether the declared result has JPA entities in it
 */
public record CallSettings(
        Mode mode,
        int limit,
        FailurePolicy onFailure,
        @Nullable Duration timeout,
        @Nullable Duration sliceTimeout,
        TransactionPolicy transaction,
        @Nullable Limiter limiter,
        @Nullable Keys keys,
        int overloadRetries,
        int hedges,
        @Nullable Consumer<Progress> onProgress,
        boolean returnsEntities) {

    /** Slices whose item gives equal keys start in input order, {@code perKey} at a time. */
    public record Keys(String expression, Function<@Nullable Object, @Nullable Object> ofItem, int perKey) {}

    /** Returns the defaults for a mode. */
    public static CallSettings of(Mode mode, int limit) {
        return new CallSettings(
                mode, limit, FailurePolicy.STOP, null, null, TransactionPolicy.JOIN, null, null, 0, 0, null, false);
    }

    /** Returns a copy with whatever {@code change} sets. */
    public CallSettings with(Consumer<Draft> change) {
        Draft draft = new Draft();
        change.accept(draft);
        return new CallSettings(
                mode,
                limit,
                draft.onFailure,
                draft.timeout,
                draft.sliceTimeout,
                draft.transaction,
                draft.limiter,
                draft.keys,
                draft.overloadRetries,
                draft.hedges,
                draft.onProgress,
                draft.returnsEntities);
    }

    public boolean hasTimeout() {
        return timeout != null || sliceTimeout != null;
    }

    /** A changeable copy of the settings. */
    public final class Draft {
        public FailurePolicy onFailure = onFailure();
        public @Nullable Duration timeout = timeout();
        public @Nullable Duration sliceTimeout = sliceTimeout();
        public TransactionPolicy transaction = transaction();
        public @Nullable Limiter limiter = limiter();
        public @Nullable Keys keys = keys();
        public int overloadRetries = overloadRetries();
        public int hedges = hedges();
        public @Nullable Consumer<Progress> onProgress = onProgress();
        public boolean returnsEntities = returnsEntities();
    }
}
