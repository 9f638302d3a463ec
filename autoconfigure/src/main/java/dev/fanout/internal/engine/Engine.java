package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.TransactionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way in for both the annotations and the {@code FanOut} bean. It decides whose threads run a {@link Job}, and
 * gives the outcome in the form that the caller wants: a value, a future or a stream.
 */
public final class Engine {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);
    private static final Duration THREAD_EXIT_PATIENCE = Duration.ofMillis(500);
    private static final long SHUTDOWN_POLL_MILLIS = 5;

    private enum Phase {
        OPEN,
        DRAINING,
        CLOSED
    }

    private final ExecutorSettings settings;
    private final Surroundings surroundings;
    private final Threads threads;
    private final Dispatcher dispatcher;
    private final RunningCalls calls;
    private final Spin resultSpin = new Spin();
    private final AtomicLong ids = new AtomicLong();
    private final Set<CallName> warnedOfTransaction = ConcurrentHashMap.newKeySet();
    private volatile Phase phase = Phase.OPEN;

    public Engine(ExecutorSettings settings, Surroundings surroundings) {
        this(settings, surroundings, new Threads(settings));
    }

    Engine(ExecutorSettings settings, Surroundings surroundings, Threads threads) {
        this.settings = settings;
        this.surroundings = surroundings;
        this.threads = threads;
        this.dispatcher = new Dispatcher(settings, threads);
        this.calls = new RunningCalls(threads.timer());
    }

    /** Runs a job whose slices block, and returns its result. */
    public @Nullable Object run(Job job, boolean mayThrowInterrupted) throws Throwable {
        Lineage lineage = Lineage.current();
        Placement placement = placeBlocking(job, lineage, surroundings.inTransaction());
        CallContext context = placement.onExecutor() ? capture(job, true) : CallContext.NONE;
        return attend(newCall(job, new Origin(context, lineage), placement, false), mayThrowInterrupted);
    }

    private @Nullable Object attend(Call call, boolean mayThrowInterrupted) throws Throwable {
        Caller caller = callerOf(call);
        launch(call, caller, caller::signal);
        return caller.attend(mayThrowInterrupted);
    }

    /** Returns the lazy stream of the result elements of a job whose slices block. */
    public Stream<@Nullable Object> stream(Job job) {
        Origin origin = new Origin(capture(job, true), Lineage.current());
        boolean calledInTransaction = surroundings.inTransaction();
        long callingThread = Thread.currentThread().getId();
        return ResultStream.of(this, () -> {
            // Whoever reads the stream is the one who blocks on it.
            Lineage reader = Lineage.current();
            Lineage lineage = Lane.current() == null ? origin.lineage() : reader;
            Placement placement = placeBlocking(job, lineage, calledInTransaction || surroundings.inTransaction());
            boolean inPlace = !placement.onExecutor() && Thread.currentThread().getId() == callingThread;
            return newCall(job, new Origin(inPlace ? CallContext.NONE : origin.context(), lineage), placement, true);
        });
    }

    /** Captures what a job whose slices complete later needs from the calling thread. */
    public Origin originOf(Job job) {
        return new Origin(capture(job, false), Lineage.current());
    }

    /** Starts a job whose slices complete later. Completing the returned future by any means cancels the call. */
    public CompletableFuture<@Nullable Object> start(Job job, Origin origin) {
        try {
            Call call = newCall(job, origin, placeAsync(job, origin.lineage()), false);
            return call.placement == Placement.CALLER
                    ? CompletableFuture.<@Nullable Object>completedFuture(attend(call, false))
                    : futureOf(call);
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    private CompletableFuture<@Nullable Object> futureOf(Call call) {
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        launch(call, null, () -> threads.offTimer(() -> Lane.completing(call, () -> complete(result, call))));
        CompletableFuture<?> unused = result.handle((value, failure) -> {
            call.cancel();
            return null;
        });
        new Feeder(call).feed(Long.MAX_VALUE);
        return result;
    }

    private static void complete(CompletableFuture<@Nullable Object> result, Call call) {
        boolean cancelled = result.isDone();
        if (cancelled) {
            call.verdict.halt(Verdict.Halt.CANCELLED, "", null);
        }
        try {
            result.complete(call.conclude(false));
        } catch (Throwable failure) {
            if (!result.completeExceptionally(failure) && !cancelled) {
                call.verdict.logUndelivered(failure);
            }
        }
    }

    /** Admits a streaming job whose slices complete later. {@code onChange} is told when to poll again. */
    public Delivery deliver(Job job, Origin origin, Runnable onChange) {
        Call call = newCall(job, origin, placeAsync(job, origin.lineage()), true);
        Delivery delivery = new Delivery(call);
        launch(call, null, () -> {
            delivery.changed();
            threads.offTimer(onChange);
        });
        return delivery;
    }

    // Placement

    private Placement placeBlocking(Job job, Lineage lineage, boolean inTransaction) {
        if (inTransaction) {
            if (job.spec().transaction() == TransactionPolicy.DETACH) {
                return Placement.EXECUTOR;
            }
            warnOfLostConcurrency(job);
            return Placement.CALLER;
        }
        boolean plainSeries = job.spec().mode() == Mode.SERIES && !job.spec().hasTimeout();
        return plainSeries || isSequential(lineage) ? Placement.CALLER : Placement.EXECUTOR;
    }

    /** Even a sequential call stays off a thread that has a transaction, which it must not join. */
    private Placement placeAsync(Job job, Lineage lineage) {
        if (!isSequential(lineage) || surroundings.inTransaction()) {
            return Placement.EXECUTOR;
        }
        return job.completion() == Job.Completion.STAGE ? Placement.CALLER : Placement.SIGNALLER;
    }

    /** A call that shutdown is waiting for keeps the executor for its nested calls. */
    private boolean isSequential(Lineage lineage) {
        return settings.sequential() || phase == Phase.CLOSED || (phase == Phase.DRAINING && lineage.level() == 0);
    }

    private void warnOfLostConcurrency(Job job) {
        if (limitOf(job) > 1 && job.maxSlices() > 1 && !settings.sequential() && warnedOfTransaction.add(job.name())) {
            logger.warn(
                    "{} was called inside a transaction or an open session, so its slices run one by one on the caller's"
                            + " thread. To run them side by side and outside it, set transaction = DETACH.",
                    job.name());
        }
    }

    private int limitOf(Job job) {
        return switch (job.spec().mode()) {
            case SERIES -> 1;
            case PARALLEL -> settings.maxThreads();
            case LIMITED ->
                job.isAsync() ? job.spec().limit() : Math.min(job.spec().limit(), settings.maxThreads());
        };
    }

    private CallContext capture(Job job, boolean blocking) {
        int most = Math.min(Math.min(limitOf(job), settings.maxThreads()), job.maxSlices());
        return surroundings.capture(Math.max(most, 1), blocking);
    }

    private Call newCall(Job job, Origin origin, Placement placement, boolean streaming) {
        origin.lineage().checkDepth(job.name());
        int limit = placement.onExecutor() && !isSequential(origin.lineage()) ? limitOf(job) : 1;
        return new Call(this, job, origin, placement, limit, streaming);
    }

    Caller callerOf(Call call) {
        return new Caller(call, call.paced ? new Spin() : resultSpin, dispatcher::isQuiet);
    }

    void launch(Call call, @Nullable Caller caller, Runnable onChange) {
        Driver driver = switch (call.placement) {
            case EXECUTOR -> new Seat(call, dispatcher);
            case CALLER -> Objects.requireNonNull(caller);
            case SIGNALLER -> new Trampoline(call, threads);
        };
        call.start(onChange, driver::offer);
    }

    // Lifecycle

    /** Gives the calls that are running now the shutdown timeout, ends what is left of them, and lets threads go. */
    public void shutDown(Runnable beforeThreadsEnd) {
        phase = Phase.DRAINING;
        long lastId = ids.get();
        Predicate<Call> awaited = call -> (call.id() <= lastId || call.placement.onExecutor()) && !call.isDormant();
        boolean interrupted = false;
        try {
            long since = System.nanoTime();
            long patience = TimeUnit.NANOSECONDS.convert(settings.shutdownTimeout());
            while (calls.snapshot().stream().anyMatch(awaited) && System.nanoTime() - since < patience) {
                Thread.sleep(SHUTDOWN_POLL_MILLIS);
            }
        } catch (InterruptedException hurry) {
            interrupted = true;
        }
        phase = Phase.CLOSED;
        String what = "the shutdown timeout of " + Verdict.format(settings.shutdownTimeout());
        // On the timer, like any timeout, so that no continuation of a future runs on the closing thread.
        calls.snapshot().stream().filter(awaited).forEach(call -> timer().execute(() -> call.timeOut(what, true)));
        calls.stopWatching();
        beforeThreadsEnd.run();
        dispatcher.setResting(true);
        try {
            threads.rest(THREAD_EXIT_PATIENCE);
        } catch (InterruptedException hurry) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** For a context that failed to start, and so is never stopped. Spring infers it as the destroy method. */
    public void close() {
        if (phase != Phase.CLOSED) {
            shutDown(() -> {});
        }
    }

    /** Undoes {@link #shutDown}, for a context that is started again. */
    public void resume() {
        threads.resume();
        dispatcher.setResting(false);
        phase = Phase.OPEN;
    }

    // For limits, metrics and calls

    /** Returns the one timer. Its tasks must be short, as every timeout waits behind them. */
    public ScheduledExecutorService timer() {
        return threads.timer();
    }

    public int maxThreads() {
        return settings.maxThreads();
    }

    public int activeThreads() {
        return dispatcher.activeThreads();
    }

    /** Returns the number of calls that could start a slice if they had a thread. */
    public int waitingCalls() {
        return dispatcher.waitingCalls();
    }

    public List<RunningCall> runningCalls() {
        return List.copyOf(calls.snapshot());
    }

    Executor reporters() {
        return threads.reporters();
    }

    long nextId() {
        return ids.incrementAndGet();
    }

    List<? extends FanOutListener> listenersFor(Call call) {
        return surroundings.listenersFor(call);
    }

    void register(Call call) {
        calls.add(call);
    }

    void unregister(Call call) {
        calls.remove(call);
    }
}
