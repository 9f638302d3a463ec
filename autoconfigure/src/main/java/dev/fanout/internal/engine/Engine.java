package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.call.Placement;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Transactions;
import dev.fanout.internal.job.Unchecked;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way in for both the annotations and the {@code FanOut} bean. It makes a {@link Call} of each {@link Job}, and
 * gives the outcome in the form that the caller wants: a value, a future or a stream.
 */
public final class Engine {

    private static final Duration THREAD_EXIT_TIMEOUT = Duration.ofMillis(500);

    private final Services services;
    private final Placer placer;

    public Engine(ExecutorSettings settings, Surroundings surroundings, Transactions transactions) {
        this(settings, surroundings, transactions, new EngineThreads(settings));
    }

    public Engine(
            ExecutorSettings settings, Surroundings surroundings, Transactions transactions, EngineThreads threads) {
        this.services = new Services(settings, surroundings, transactions, threads);
        this.placer = services.placer;
    }

    /** Runs a job whose slices block, and returns its result. */
    public @Nullable Object run(Job job, boolean mayThrowInterrupted) throws Throwable {
        Nesting nesting = Nesting.current();
        Placement placement = placer.placeBlocking(job, nesting);
        CallDriver driver;
        try {
            driver = new CallDriver(services, job, placement, nesting, Thread.currentThread(), false);
        } catch (RuntimeException refused) {
            placement.context().finish();
            throw refused;
        }
        return runToEnd(driver, mayThrowInterrupted);
    }

    private static @Nullable Object runToEnd(CallDriver driver, boolean mayThrowInterrupted) throws Throwable {
        BlockingCall caller = new BlockingCall(driver);
        driver.expectAwait();
        driver.start(() -> {});
        caller.feedUntil(driver.call()::hasEnded);
        return caller.conclude(mayThrowInterrupted);
    }

    /** Returns the result elements of a job whose slices block. The stream is lazy, except inside a transaction. */
    @SuppressWarnings("unchecked") // The joiner of a streaming job gives a list.
    public Stream<@Nullable Object> stream(Job job) {
        Origin origin = placer.originOf(job);
        if (Placer.mustWorkAtCall(job, origin.transaction())) {
            try {
                CallDriver driver = drive(job, origin, placer.placeStream(job, origin), false);
                return ((List<@Nullable Object>) Objects.requireNonNull(runToEnd(driver, false))).stream();
            } catch (Throwable failure) {
                throw Unchecked.rethrow(failure);
            }
        }
        Supplier<CallDriver> newCall = () -> {
            // Whoever reads the stream is the one who blocks on it.
            Nesting readers = Nesting.current();
            Origin reading = readers.depth() > 0 ? origin.subscribedIn(readers, null) : origin;
            return drive(job, reading, placer.placeStream(job, reading), true);
        };
        return ResultStream.of(newCall, services).onClose(origin.context()::finish);
    }

    /** Captures what a job whose slices complete later needs from the calling thread. */
    public Origin originOf(Job job) {
        return placer.originOf(job);
    }

    /** Starts a job whose slices complete later. Completing the returned future by any means cancels the call. */
    public CompletableFuture<@Nullable Object> start(Job job, Origin origin) {
        return start(job, origin, false);
    }

    /** As the other {@code start}. {@code handsOver} says that the body only hands each slice to another executor. */
    public CompletableFuture<@Nullable Object> start(Job job, Origin origin, boolean handsOver) {
        try {
            Placement placement = job.completion() == Job.Completion.STAGE
                    ? placer.placeFuture(job, origin)
                    : placer.placeSubscription(job, origin, handsOver);
            CallDriver driver = drive(job, origin, placement, false);
            if (placement.threads() == Placement.Threads.CALLER && needsCallerToTheEnd(job, origin, placement)) {
                return CompletableFuture.<@Nullable Object>completedFuture(runToEnd(driver, false));
            }
            return FutureCall.start(driver, services.threads);
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    private boolean needsCallerToTheEnd(Job job, Origin origin, Placement placement) {
        boolean retries = job.settings().overloadRetries() > 0 && placement.mayRetry();
        return retries
                || (!placement.inTransaction()
                        && (job.settings().hedges() > 0 || placer.isSequential(origin.nesting())));
    }

    /** Admits a streaming job whose slices are subscribed to. {@code onChange} is told when to poll, and must not block. */
    public StreamingCall deliver(Job job, Origin origin, Runnable onChange) {
        CallDriver driver = drive(job, origin, placer.placeSubscription(job, origin, false), true);
        StreamingCall results = new StreamingCall(driver.call(), services.threads);
        driver.start(() -> {
            results.changed();
            onChange.run();
        });
        return results;
    }

    private CallDriver drive(Job job, Origin origin, Placement placement, boolean streaming) {
        return new CallDriver(services, job, placement, origin.nesting(), origin.thread(), streaming);
    }

    /** Runs a task that reaches the user's code, on a thread where it may block. */
    public void callBack(Runnable task) {
        services.threads.callBack(task);
    }

    // Lifecycle

    /** Gives the calls that are running now the shutdown timeout, ends what is left of them, and lets threads go. */
    public void shutDown(Runnable beforeThreadsEnd) {
        try {
            services.registry.close(services.settings.shutdownTimeout());
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
        beforeThreadsEnd.run();
        try {
            services.threads.releaseThreads(THREAD_EXIT_TIMEOUT);
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
    }

    /** For a context that failed to start, and so is never stopped. Spring infers it as the destroy method. */
    public void close() {
        if (!services.registry.isClosed()) {
            shutDown(() -> {});
        }
    }

    /** Undoes {@link #shutDown}, for a context that is started again. */
    public void resume() {
        services.threads.resume();
        services.registry.reopen();
    }

    // For limits and metrics

    /** Returns the one timer. Its tasks must be short, as every timeout waits behind them. */
    public ScheduledExecutorService timer() {
        return services.threads.timer();
    }

    public int maxThreads() {
        return services.settings.maxThreads();
    }

    public int activeThreads() {
        return services.executor.activeThreads();
    }

    /** Returns the number of calls that could start a slice if they had a thread. */
    public int waitingCalls() {
        return services.executor.waitingCalls();
    }

    public List<Call> runningCalls() {
        return services.registry.snapshot();
    }
}
