package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.InputReader;
import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.call.Placement;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.outcome.StopReason;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A call whose outcome completes a future. Completing that future by any other means cancels the call. */
final class FutureCall {

    private final Call call;
    private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

    private FutureCall(Call call) {
        this.call = call;
    }

    /** Returns at once, or where the slices start on this thread, when the last of them has. */
    static CompletableFuture<@Nullable Object> start(CallDriver driver, EngineThreads threads) {
        Call call = driver.call();
        FutureCall future = new FutureCall(call);
        // A call that a continuation makes is nested as this one is: the enclosing slice may be waiting for it too.
        driver.start(() -> threads.callBack(() -> Nesting.run(future::nestingOfContinuations, future::complete)));
        CompletableFuture<?> _ = future.result.handle((value, failure) -> {
            if (!call.hasEnded()) {
                call.stop(StopReason.CANCELLED);
            }
            return null;
        });
        if (call.placement().threads() == Placement.Threads.CALLER) {
            BlockingCall caller = new BlockingCall(driver);
            caller.feedUntil(call::hasStartedAll);
            caller.restoreInterrupt();
        } else {
            new InputReader(call).read(Long.MAX_VALUE);
        }
        return future.result;
    }

    private Nesting nestingOfContinuations() {
        return call.nesting().depth() > 0 ? call.nesting() : Nesting.outermost();
    }

    private void complete() {
        boolean cancelled = result.isDone();
        if (cancelled) {
            call.stop(StopReason.CANCELLED);
        }
        try {
            result.complete(call.conclude(false));
        } catch (Throwable failure) {
            if (!result.completeExceptionally(failure) && !cancelled) {
                call.failures().log().logOfCallNow(failure);
            }
        }
    }
}
