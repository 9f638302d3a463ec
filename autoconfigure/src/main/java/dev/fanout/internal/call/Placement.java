package dev.fanout.internal.call;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Where a call's slices run, and on what terms.
 *
 * @param limit the most slices in flight
 * @param context set on every thread but the one that made the call
 * @param joined the caller's transaction or session that the slices run in, if any
 * @param fenceTouched completes if a slice touches the fenced transaction; null without a fence
 * @param serial why the call lost its concurrency, if it did
 */
public record Placement(
        Threads threads,
        int limit,
        CallContext context,
        @Nullable CallerBound joined,
        @Nullable CompletableFuture<FanOutException> fenceTouched,
        CallerBound.@Nullable Kind serial) {

    /** Whose threads run the slices. */
    public enum Threads {
        /** Only the waiting caller's. */
        CALLER,
        /** The executor's, or the waiting caller's when those will not do. */
        EXECUTOR_OR_CALLER,
        /** The executor's or an extra one, but never the caller's. */
        EXECUTOR,
        /** Whichever thread makes a slice ready. For reactive calls that cannot use the executor, or need not. */
        SIGNALLER
    }

    public boolean onExecutor() {
        return threads == Threads.EXECUTOR || threads == Threads.EXECUTOR_OR_CALLER;
    }

    /** Whether the slices use the caller's connection, so that none is interrupted or hedged. */
    public boolean inTransaction() {
        return joined != null;
    }

    /** A transaction would keep the writes of a refused attempt. An open-in-view session alone has none to keep. */
    public boolean mayRetry() {
        return joined == null || joined.kind() == CallerBound.Kind.SESSION;
    }

    boolean isFenced() {
        return fenceTouched != null;
    }

    boolean wasFenceTouched() {
        return fenceTouched != null && fenceTouched.isDone();
    }
}
