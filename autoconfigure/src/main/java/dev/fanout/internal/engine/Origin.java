package dev.fanout.internal.engine;

import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import org.jspecify.annotations.Nullable;

/**
 * Where a call was made. A lazy result starts later, and perhaps elsewhere, but runs as if it had started there.
 *
 * @param transaction the thread's transaction, session or session filters, if it had any
 * @param subscribersTransaction the reactive transaction that the slices take turns in, if there is one
 */
public record Origin(
        CallContext context,
        Nesting nesting,
        Thread thread,
        @Nullable CallerBound transaction,
        @Nullable CallerBound subscribersTransaction) {

    public Origin subscribedIn(Nesting subscribers, @Nullable CallerBound reactiveTransaction) {
        return new Origin(context, subscribers, thread, transaction, reactiveTransaction);
    }

    /** Returns the state, other than a transaction, that the slices would lack on any other thread. */
    @Nullable
    CallerBound unportableState() {
        boolean isState = transaction != null && transaction.kind() == CallerBound.Kind.CONTEXT;
        return isState ? transaction : context.callerBound();
    }
}
