package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.call.Placement;
import dev.fanout.internal.call.Placement.Threads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.job.Transactions;
import dev.fanout.internal.slice.LazyInput;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whose threads run a job, and how many of its slices may be in flight. The manual's page on threads has the table. */
final class Placer {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final ExecutorSettings settings;
    private final Surroundings surroundings;
    private final Transactions transactions;
    private final CallRegistry registry;
    private final Set<CallName> warned = ConcurrentHashMap.newKeySet();

    Placer(ExecutorSettings settings, Surroundings surroundings, Transactions transactions, CallRegistry registry) {
        this.settings = settings;
        this.surroundings = surroundings;
        this.transactions = transactions;
        this.registry = registry;
    }

    Origin originOf(Job job) {
        CallContext fence = transactions.enclosingFence();
        CallContext context = fence == null ? capture(job) : capture(job).around(fence);
        return new Origin(context, Nesting.current(), Thread.currentThread(), transactions.current(job), null);
    }

    private CallContext capture(Job job) {
        int slices = job.input() instanceof LazyInput ? 1 : job.maxSlices();
        int threads = Math.min(Math.min(ownLimit(job), settings.maxThreads()), slices);
        return surroundings.capture(Math.max(1, threads), !job.isAsync());
    }

    /** Places a call whose caller waits for a value. */
    Placement placeBlocking(Job job, Nesting nesting) {
        CallerBound transaction = transactions.current(job);
        TransactionPolicy policy = job.settings().transaction();
        boolean mayStay =
                policy == TransactionPolicy.JOIN || (policy == TransactionPolicy.DETACH && transaction == null);
        if (mayStay && (transaction != null || staysOnCaller(job, nesting))) {
            return onCaller(job, transaction, transaction, CallContext.NONE);
        }
        CallContext context = capture(job);
        CompletableFuture<FanOutException> touched = new CompletableFuture<>();
        CallContext fence = context.callerBound() == null ? transactions.fence(job, touched::complete) : null;
        if (fence != null) {
            return new Placement(Threads.EXECUTOR, limit(job, nesting), context.around(fence), null, touched, null);
        }
        Origin origin = new Origin(context, nesting, Thread.currentThread(), transaction, null);
        if (transaction != null && detaches(job) && origin.unportableState() == null) {
            CallContext detached = context.around(transactions.detach(job));
            return new Placement(Threads.EXECUTOR, limit(job, nesting), detached, null, null, null);
        }
        return placeUnfenced(job, origin, transaction, true);
    }

    /** Places a call whose results this thread is about to read as a stream. */
    Placement placeStream(Job job, Origin origin) {
        CallerBound transaction = origin.transaction() != null ? origin.transaction() : transactions.current(job);
        return placeUnfenced(job, origin, transaction, Thread.currentThread() == origin.thread());
    }

    /** On another thread than the origin's, a decorator's clean-up would take that thread's own context away. */
    private Placement placeUnfenced(Job job, Origin origin, @Nullable CallerBound transaction, boolean atOrigin) {
        boolean leavesTransaction = transaction != null && detaches(job);
        CallerBound state = origin.unportableState();
        if (state != null && (leavesTransaction || !atOrigin)) {
            throw refusal(job, state);
        }
        if (state != null || (transaction != null && !leavesTransaction)) {
            return onCaller(job, reasonToStay(job, transaction, origin), transaction, origin.context());
        }
        if (leavesTransaction || !atOrigin) {
            return onExecutor(Threads.EXECUTOR, job, origin);
        }
        return staysOnCaller(job, origin.nesting())
                ? onCaller(job, null, null, origin.context())
                : onExecutor(Threads.EXECUTOR_OR_CALLER, job, origin);
    }

    /** A transaction's own advice is to set {@code FENCE}, so a job that has it hears of its context instead. */
    private static @Nullable CallerBound reasonToStay(Job job, @Nullable CallerBound transaction, Origin origin) {
        if (transaction == null) {
            return origin.unportableState();
        }
        CallerBound state = origin.context().callerBound();
        return state != null && job.settings().transaction() == TransactionPolicy.FENCE
                ? new CallerBound(transaction.kind(), state.reason(), state.fix())
                : transaction;
    }

    /** Places a call whose slices return futures. On the caller's thread they are only started, and still overlap. */
    Placement placeFuture(Job job, Origin origin) {
        CallerBound transaction = origin.transaction();
        CallerBound state = origin.unportableState();
        if (state != null && transaction != null && detaches(job)) {
            throw refusal(job, state);
        }
        CallerBound joined = detaches(job) ? null : transaction;
        if (joined != null || state != null || (transaction == null && isSequential(origin.nesting()))) {
            CallerBound.Kind serial = state == null ? null : noteMoveToCaller(job, state);
            return new Placement(Threads.CALLER, limit(job, origin.nesting()), CallContext.NONE, joined, null, serial);
        }
        return onExecutor(Threads.EXECUTOR, job, origin);
    }

    /** Places a call whose slices are subscribed to. It never waits, and never joins a thread's transaction. */
    Placement placeSubscription(Job job, Origin origin, boolean handsOver) {
        CallerBound state = origin.unportableState();
        if (state != null) {
            throw refusal(job, state);
        }
        boolean sequential = isSequential(origin.nesting()) && transactions.current(job) == null;
        // A worker would only add a hop. But a shared limit signals from other calls' threads, which are not ours to
        // use.
        boolean needsNoWorker = handsOver
                && job.settings().limiter() == null
                && origin.nesting().depth() == 0;
        Threads threads = sequential || needsNoWorker ? Threads.SIGNALLER : Threads.EXECUTOR;
        CallerBound reactive = origin.subscribersTransaction();
        if (reactive == null) {
            return onExecutor(threads, job, origin);
        }
        return new Placement(threads, 1, origin.context(), reactive, null, noteLostConcurrency(job, reactive, ""));
    }

    /** Whether a lazy result has to do its work before it is returned, as its caller's transaction may end soon after. */
    static boolean mustWorkAtCall(Job job, @Nullable CallerBound transaction) {
        return transaction != null && transaction.kind() != CallerBound.Kind.SESSION && !detaches(job);
    }

    private static boolean detaches(Job job) {
        return job.settings().transaction() == TransactionPolicy.DETACH;
    }

    private Placement onExecutor(Threads threads, Job job, Origin origin) {
        return new Placement(threads, limit(job, origin.nesting()), origin.context(), null, null, null);
    }

    private Placement onCaller(
            Job job, @Nullable CallerBound reason, @Nullable CallerBound transaction, CallContext context) {
        CallerBound.Kind serial = reason == null ? null : noteMoveToCaller(job, reason);
        return new Placement(Threads.CALLER, 1, context, transaction, null, serial);
    }

    private boolean staysOnCaller(Job job, Nesting nesting) {
        return (job.settings().mode() == Mode.SERIES && !job.settings().hasTimeout()) || isSequential(nesting);
    }

    boolean isSequential(Nesting nesting) {
        return settings.sequential() || registry.barsFromExecutor(nesting);
    }

    private int limit(Job job, Nesting nesting) {
        return isSequential(nesting) ? 1 : ownLimit(job);
    }

    private int ownLimit(Job job) {
        return switch (job.settings().mode()) {
            case SERIES -> 1;
            case PARALLEL -> settings.maxThreads();
            case LIMITED -> Math.min(job.settings().limit(), job.isAsync() ? Integer.MAX_VALUE : settings.maxThreads());
        };
    }

    /** Warns once for each method, and returns the kind of the reason if the call had any concurrency to lose. */
    CallerBound.@Nullable Kind noteMoveToCaller(Job job, CallerBound reason) {
        return noteLostConcurrency(job, reason, " on the caller's thread");
    }

    private CallerBound.@Nullable Kind noteLostConcurrency(Job job, CallerBound reason, String where) {
        if (ownLimit(job) == 1 || settings.sequential()) {
            return null;
        }
        if (job.maxSlices() > 1 && warned.add(job.name())) {
            boolean losesRetries =
                    job.settings().overloadRetries() > 0 && reason.kind() == CallerBound.Kind.TRANSACTION;
            String how = where + (losesRetries ? ", with no overloadRetries" : "");
            logger.warn("{} {}, so its slices run one by one{}. {}", job.name(), reason.reason(), how, reason.fix());
        }
        return reason.kind();
    }

    static FanOutException refusal(Job job, CallerBound state) {
        return new FanOutException(job.name() + " " + state.reason()
                + ", and this call cannot fall back on its caller's thread. " + state.fix());
    }
}
