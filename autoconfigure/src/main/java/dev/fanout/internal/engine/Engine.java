package dev.fanout.internal.engine;

import dev.fanout.FanOutListener;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Transactions;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way in for both the annotations and the {@code FanOut} bean. It makes a {@link Call} of each {@link Job}, and
 * gives the outcome in the form that the caller wants: a value, a future or a stream.
 */
public final class Engine {

    private final ExecutorSettings settings;
    private final Surroundings surroundings;
    private final Transactions transactions;
    private final Threads threads;
    private final LongSupplier clock;
    private final Dispatcher dispatcher;
    private final RunningCalls calls;
    private final Spin resultSpin = new Spin();
    private final AtomicLong ids = new AtomicLong();
    private final Shutdown shutdown;
    private final Placer placer;

    public Engine(ExecutorSettings settings, Surroundings surroundings, Transactions transactions) {
        this(settings, surroundings, transactions, new Threads(settings), System::nanoTime);
    }

    Engine(
            ExecutorSettings settings,
            Surroundings surroundings,
            Transactions transactions,
            Threads threads,
            LongSupplier clock) {
        this.transactions = transactions;
        this.settings = settings;
        this.surroundings = surroundings;
        this.threads = threads;
        this.clock = clock;
        this.dispatcher = new Dispatcher(settings, threads);
        this.calls = new RunningCalls(threads.timer());
        this.shutdown = new Shutdown(settings.shutdownTimeout(), calls, dispatcher, threads);
        this.placer = new Placer(settings, shutdown);
    }

    /** Runs a job whose slices block, and returns its result. */
    public @Nullable Object run(Job job, boolean mayThrowInterrupted) throws Throwable {
        Lineage lineage = Lineage.current();
        Placement placement = placer.placeBlocking(job, lineage, inTransaction());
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
        boolean calledInTransaction = inTransaction();
        return ResultStream.of(this, () -> {
            // Whoever reads the stream is the one who blocks on it.
            Lineage lineage = Lane.current() == null ? origin.lineage() : Lineage.current();
            boolean inTransaction = calledInTransaction || inTransaction();
            // On another reader's thread, a decorator's clean-up would take that reader's own context away.
            Placement placement = inTransaction || Thread.currentThread() == origin.thread()
                    ? placer.placeBlocking(job, lineage, inTransaction)
                    : Placement.EXECUTOR;
            return newCall(job, origin.within(lineage), placement, true);
        });
    }

    /** Captures what a job whose slices complete later needs from the calling thread. */
    public Origin originOf(Job job) {
        return new Origin(capture(job, false), Lineage.current());
    }

    /** Starts a job whose slices complete later. Completing the returned future by any means cancels the call. */
    public CompletableFuture<@Nullable Object> start(Job job, Origin origin) {
        try {
            Call call = newAsyncCall(job, origin, false);
            return call.placement == Placement.CALLER
                    ? CompletableFuture.<@Nullable Object>completedFuture(attend(call, false))
                    : futureOf(call);
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    private CompletableFuture<@Nullable Object> futureOf(Call call) {
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        launch(call, null, () -> threads.callBack(() -> Lane.completing(call, () -> complete(result, call))));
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
            call.verdict.halt(Halt.CANCELLED);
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
        Call call = newAsyncCall(job, origin, true);
        Delivery delivery = new Delivery(call);
        launch(call, null, () -> {
            delivery.changed();
            threads.callBack(onChange);
        });
        return delivery;
    }

    private Call newAsyncCall(Job job, Origin origin, boolean streaming) {
        return newCall(job, origin, placer.placeAsync(job, origin.lineage(), this::inTransaction), streaming);
    }

    private Call newCall(Job job, Origin origin, Placement placement, boolean streaming) {
        origin.lineage().checkDepth(job.name());
        return new Call(this, job, origin, placement, placer.limitOf(job, origin.lineage(), placement), streaming);
    }

    private boolean inTransaction() {
        return transactions.current() != null;
    }

    private CallContext capture(Job job, boolean blocking) {
        return surroundings.capture(placer.mostThreadsOf(job), blocking);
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
        shutdown.run(ids::get, beforeThreadsEnd);
    }

    /** For a context that failed to start, and so is never stopped. Spring infers it as the destroy method. */
    public void close() {
        if (!shutdown.isComplete()) {
            shutDown(() -> {});
        }
    }

    /** Undoes {@link #shutDown}, for a context that is started again. */
    public void resume() {
        shutdown.undo();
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
        return calls.snapshot().stream().map(call -> call.status).toList();
    }

    Executor reporters() {
        return threads.reporters();
    }

    void callBack(Runnable task) {
        threads.callBack(task);
    }

    LongSupplier clock() {
        return clock;
    }

    long nextId() {
        return ids.incrementAndGet();
    }

    List<? extends FanOutListener> listenersFor(RunningCall call) {
        return surroundings.listenersFor(call);
    }

    void register(Call call) {
        calls.add(call);
    }

    void unregister(Call call) {
        calls.remove(call);
    }
}
