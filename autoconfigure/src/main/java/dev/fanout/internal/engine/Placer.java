package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whose threads run a job, and how many of its slices may be in flight. */
final class Placer {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final ExecutorSettings settings;
    private final Shutdown shutdown;
    private final Set<CallName> warnedOfTransaction = ConcurrentHashMap.newKeySet();

    Placer(ExecutorSettings settings, Shutdown shutdown) {
        this.settings = settings;
        this.shutdown = shutdown;
    }

    Placement placeBlocking(Job job, Lineage lineage, boolean inTransaction) {
        if (inTransaction) {
            if (job.settings().transaction() == TransactionPolicy.DETACH) {
                return Placement.EXECUTOR;
            }
            warnOfLostConcurrency(job);
            return Placement.CALLER;
        }
        boolean plainSeries =
                job.settings().mode() == Mode.SERIES && !job.settings().hasTimeout();
        return plainSeries || isSequential(lineage) ? Placement.CALLER : Placement.EXECUTOR;
    }

    /** Even a sequential call stays off a thread that has a transaction, which it must not join. */
    Placement placeAsync(Job job, Lineage lineage, BooleanSupplier inTransaction) {
        if (!isSequential(lineage) || inTransaction.getAsBoolean()) {
            return Placement.EXECUTOR;
        }
        return job.completion() == Job.Completion.STAGE ? Placement.CALLER : Placement.SIGNALLER;
    }

    int limitOf(Job job, Lineage lineage, Placement placement) {
        return placement.onExecutor() && !isSequential(lineage) ? ownLimitOf(job) : 1;
    }

    /** Returns the most threads that can run the job's slices at once. */
    int mostThreadsOf(Job job) {
        return Math.max(1, Math.min(Math.min(ownLimitOf(job), settings.maxThreads()), job.maxSlices()));
    }

    private int ownLimitOf(Job job) {
        return switch (job.settings().mode()) {
            case SERIES -> 1;
            case PARALLEL -> settings.maxThreads();
            case LIMITED ->
                job.isAsync() ? job.settings().limit() : Math.min(job.settings().limit(), settings.maxThreads());
        };
    }

    private boolean isSequential(Lineage lineage) {
        return settings.sequential() || shutdown.barsFromExecutor(lineage);
    }

    private void warnOfLostConcurrency(Job job) {
        if (mostThreadsOf(job) > 1 && !settings.sequential() && warnedOfTransaction.add(job.name())) {
            logger.warn(
                    "{} was called inside a transaction or an open session, so its slices run one by one on the caller's"
                            + " thread. To run them side by side and outside it, set transaction = DETACH.",
                    job.name());
        }
    }
}
