package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.InputReader;
import dev.fanout.internal.outcome.StopReason;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A call as the thread that waits for it sees it. That thread reads the input, and passes its own interrupt on. */
final class BlockingCall {

    private final CallDriver driver;
    private final Call call;
    private boolean interrupted;

    BlockingCall(CallDriver driver) {
        this.driver = driver;
        this.call = driver.call();
    }

    /** Feeds the call until the condition holds. It waits on if memory runs out, or slices would outlive their call. */
    void feedUntil(BooleanSupplier condition) {
        InputReader input = new InputReader(call);
        boolean mustStop = false;
        while (!condition.getAsBoolean()) {
            try {
                if (mustStop) {
                    call.stop(StopReason.OUT_OF_MEMORY);
                    mustStop = false;
                }
                noticeInterrupt();
                if (!input.read(Long.MAX_VALUE) && !condition.getAsBoolean()) {
                    driver.await();
                }
            } catch (OutOfMemoryError _) {
                // Stopping needs memory too, so it may take several tries.
                mustStop = true;
            }
        }
    }

    /** Returns whether this thread has been interrupted, now or earlier. */
    boolean noticeInterrupt() {
        if (Thread.interrupted()) {
            interrupted = true;
            call.stop(StopReason.INTERRUPTED);
        }
        return interrupted;
    }

    /** Concludes a call that has ended. An interrupt leaves as an exception or as the flag, never as neither. */
    @Nullable
    Object conclude(boolean mayThrowInterrupted) throws Throwable {
        if (call.failures().hasFailures()) {
            // The last slice may have failed only because of it, and skipping that would give a short result.
            noticeInterrupt();
        }
        try {
            call.placement().context().finish();
        } catch (RuntimeException lost) {
            call.stop(StopReason.of(StopReason.Kind.CONTEXT_LOST, lost));
        }
        try {
            return call.conclude(mayThrowInterrupted);
        } catch (InterruptedException thrown) {
            interrupted = false;
            throw thrown;
        } finally {
            restoreInterrupt();
        }
    }

    void restoreInterrupt() {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
