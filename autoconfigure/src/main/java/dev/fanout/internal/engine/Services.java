package dev.fanout.internal.engine;

import dev.fanout.internal.call.HedgeHistory;
import dev.fanout.internal.executor.Backoff;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.executor.FairExecutor;
import dev.fanout.internal.executor.Spin;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Transactions;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What all the calls of one engine share, and what it remembers of each method. */
final class Services {

    final ExecutorSettings settings;
    final Surroundings surroundings;
    final Transactions transactions;
    final EngineThreads threads;
    final FairExecutor executor;
    final CallRegistry registry;
    final Placer placer;
    final Spin callersSpin = new Spin();

    /** Whether to start a call on one worker, which works if the call is small enough to end in a moment. */
    final Backoff smallCalls = new Backoff();

    private record CodeAtDepth(Object code, int depth) {}

    private final Map<CodeAtDepth, ExtraThreads> extraThreads = new ConcurrentHashMap<>();
    private final Map<Object, HedgeHistory> hedgeHistories = new ConcurrentHashMap<>();

    Services(ExecutorSettings settings, Surroundings surroundings, Transactions transactions, EngineThreads threads) {
        this.settings = settings;
        this.surroundings = surroundings;
        this.transactions = transactions;
        this.threads = threads;
        this.executor = new FairExecutor(settings, threads);
        this.registry = new CallRegistry(threads);
        this.placer = new Placer(settings, surroundings, transactions, registry);
    }

    ExtraThreads extraThreadsOf(Job job, int depth) {
        return extraThreads.computeIfAbsent(
                new CodeAtDepth(job.code(), depth), key -> new ExtraThreads(settings.maxThreads(), depth));
    }

    @Nullable
    HedgeHistory hedgeHistoryOf(Job job) {
        return job.settings().hedges() == 0
                ? null
                : hedgeHistories.computeIfAbsent(job.code(), code -> new HedgeHistory());
    }
}
