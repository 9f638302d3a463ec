package dev.fanout.internal.reactor;

import dev.fanout.FanOutException;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.ContinuationInterceptor;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.CoroutineDispatcher;
import kotlinx.coroutines.CoroutineStart;
import kotlinx.coroutines.Deferred;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.GlobalScope;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.JobKt;
import kotlinx.coroutines.reactor.ReactorContext;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The coroutine of one slice, as the future that the engine waits for.
 *
 * <p>It has the caller's coroutine context, but a job of its own: as a child of the caller's, its failure would cancel
 * the caller whatever the policy. Cancelling the future cancels that job, and only the coroutine's end completes the
 * future, so a slice keeps its slot and permit until it has really ended.
 *
 * <p>It starts on the caller's dispatcher, with the caller's thread-bound context set until it first suspends, as in a
 * plain call.
 */
final class SliceCoroutine extends CompletableFuture<@Nullable Object> {

    private static final String RUN_BLOCKING = "kotlinx.coroutines.BlockingEventLoop";

    private final Job job = JobKt.Job((Job) null);

    private SliceCoroutine() {}

    /** Is called on a thread that has the thread-bound context. {@code failures} maps what the block throws. */
    static CompletableFuture<?> start(
            ReactiveCalls.Slice slice,
            CoroutineContext callers,
            Function<Continuation<Object>, @Nullable Object> block,
            UnaryOperator<Throwable> failures) {
        SliceCoroutine coroutine = new SliceCoroutine();
        // The dispatcher of runBlocking is the very thread that has the transaction.
        boolean detaches = slice.origin().transaction() != null
                && slice.job().settings().transaction() == TransactionPolicy.DETACH;
        CoroutineContext context = (detaches ? callers.plus(Dispatchers.getIO()) : callers)
                .plus(coroutine.job)
                .plus(new ReactorContext(slice.context()));
        Runnable begin = () -> coroutine.begin(context, block, failures);
        CoroutineDispatcher dispatcher = dispatcherOf(context);
        if (dispatcher != null) {
            dispatcher.dispatch(context, () -> coroutine.inThreadContext(slice, dispatcher, begin));
        } else {
            begin.run();
        }
        return coroutine;
    }

    /** Returns null if a coroutine with this context starts on the thread that starts it. */
    static @Nullable CoroutineDispatcher dispatcherOf(CoroutineContext context) {
        return context.get(ContinuationInterceptor.Key) instanceof CoroutineDispatcher dispatcher
                        && dispatcher.isDispatchNeeded(context)
                ? dispatcher
                : null;
    }

    /** A caller in {@code runBlocking} keeps its thread and context, and a decorator's clean-up would take that away. */
    private void inThreadContext(ReactiveCalls.Slice slice, CoroutineDispatcher dispatcher, Runnable begin) {
        boolean hasContext = Thread.currentThread() == slice.origin().thread()
                && dispatcher.getClass().getName().equals(RUN_BLOCKING);
        CallContext context = hasContext ? CallContext.NONE : slice.origin().context();
        Supplier<Boolean> start = () -> {
            begin.run();
            return true;
        };
        boolean[] hasBegun = {false};
        try {
            context.run(() -> Nesting.run(
                    () -> slice.context().get(Nesting.class),
                    () -> hasBegun[0] = ObservationRelay.underSubscriber(slice.context(), start)));
            Assert.state(hasBegun[0], "A TaskDecorator did not run its task on the thread that it was given");
        } catch (Throwable failure) {
            // Under SKIP, a failure of the slice alone would pass for one of its item.
            slice.abort()
                    .accept(
                            failure instanceof CallerBound bound
                                    ? new FanOutException(
                                            slice.job().name() + " " + bound.reason() + ". " + bound.fix())
                                    : failure);
            job.cancel(null);
            completeExceptionally(new CancellationException());
        }
    }

    private void begin(
            CoroutineContext context,
            Function<Continuation<Object>, @Nullable Object> block,
            UnaryOperator<Throwable> failures) {
        Deferred<Object> result =
                BuildersKt.async(GlobalScope.INSTANCE, context, CoroutineStart.UNDISPATCHED, (scope, continuation) -> {
                    JobKt.ensureActive(job);
                    return block.apply(continuation);
                });
        result.invokeOnCompletion(failure -> {
            if (failure == null) {
                complete(result.getCompleted());
            } else {
                completeExceptionally(failures.apply(failure));
            }
            return Unit.INSTANCE;
        });
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
        job.cancel(null);
        return false;
    }
}
