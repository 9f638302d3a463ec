package dev.fanout.internal.reactor;

import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Job;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A reactive transaction, which reaches the slices with the rest of the subscriber's context. Its state and its
 * connection are for one user at a time, so slices either take turns in it or are not shown it.
 */
final class SubscriberTransaction {

    /** Spring's two keys are classes whose names start so. Their library is optional, and one is not public. */
    private static final String KEYS = "org.springframework.transaction.reactive.TransactionContext";

    private SubscriberTransaction() {}

    /** Returns the transaction that the job's slices take turns in, if there is one. */
    static @Nullable CallerBound joinedBy(Job job, ContextView context) {
        boolean detaches = job.settings().transaction() == TransactionPolicy.DETACH;
        if (detaches || without(context).size() == context.size()) {
            return null;
        }
        return new CallerBound(
                CallerBound.Kind.TRANSACTION,
                "was subscribed to inside a reactive transaction",
                "To run them side by side and outside it, set transaction = DETACH.");
    }

    /** Returns as much of the subscriber's context as the job's slices are to see. */
    static ContextView contextFor(Job job, ContextView context) {
        return job.settings().transaction() == TransactionPolicy.DETACH ? without(context) : context;
    }

    private static ContextView without(ContextView context) {
        Context[] rest = {Context.of(context)};
        context.forEach((key, value) -> {
            if (key instanceof Class<?> type && type.getName().startsWith(KEYS)) {
                rest[0] = rest[0].delete(key);
            }
        });
        return rest[0];
    }
}
