package dev.fanout.internal.reactor;

import dev.fanout.FanOut;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.slice.Slices;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A reactive transaction, which reaches the slices with the rest of the subscriber's context. Its state and its
 * connection are for one user at a time, so slices either take turns in it or are not shown it.
 */
final class SubscriberTransaction {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    /** Spring's two keys are classes whose names start so. Their library is optional, and one is not public. */
    private static final String KEYS = "org.springframework.transaction.reactive.TransactionContext";

    /** A key that all slices share runs them one by one, in input order. */
    private static final CallSettings.Keys ONE_BY_ONE = new CallSettings.Keys("null", item -> null, 1);

    private static final Set<CallName> warned = ConcurrentHashMap.newKeySet();

    private SubscriberTransaction() {}

    /** Returns the job's settings for a subscriber with this context. */
    static CallSettings settingsFor(Job job, ContextView context) {
        CallSettings settings = job.settings();
        boolean overlaps = settings.mode() == Mode.PARALLEL || settings.limit() > 1;
        if (!overlaps
                || settings.transaction() == TransactionPolicy.DETACH
                || without(context).size() == context.size()) {
            return settings;
        }
        if (job.input() instanceof Slices slices && slices.count() > 1 && warned.add(job.name())) {
            logger.warn(
                    "{} was subscribed to inside a reactive transaction, so its slices run one by one. To run them"
                            + " side by side and outside it, set transaction = DETACH.",
                    job.name());
        }
        return settings.with(draft -> draft.keys = ONE_BY_ONE);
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
