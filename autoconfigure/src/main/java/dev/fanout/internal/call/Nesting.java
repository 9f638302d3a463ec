package dev.fanout.internal.call;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.limit.Permit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call's place among nested calls.
 *
 * @param depth how many slices enclose it
 * @param depthOnCallers how many of those belong to calls that run only on their caller's thread
 * @param permit that of the nearest enclosing slice that holds one
 * @param tooDeep shared by a whole tree of calls, all of which end with this one failure once a branch is too deep
 */
public record Nesting(
        int depth, int depthOnCallers, @Nullable Permit permit, AtomicReference<@Nullable FanOutException> tooDeep) {

    private static final int MAX_DEPTH = 256;

    /** Such calls share one stack, and each takes several kilobytes of it. */
    private static final int MAX_DEPTH_ON_CALLERS = 64;

    private static final ThreadLocal<@Nullable Supplier<Nesting>> CURRENT = new ThreadLocal<>();

    /** Returns the nesting of a call that is made now, on this thread. */
    public static Nesting current() {
        Supplier<Nesting> current = CURRENT.get();
        return current == null ? outermost() : current.get();
    }

    public static Nesting outermost() {
        return new Nesting(0, 0, null, new AtomicReference<>());
    }

    /** Runs a task whose calls have the given nesting. */
    public static void run(Supplier<Nesting> nesting, Runnable task) {
        Supplier<Nesting> outer = CURRENT.get();
        CURRENT.set(nesting);
        try {
            task.run();
        } finally {
            CURRENT.set(outer);
        }
    }

    /** Returns the nesting of a call that one of this call's slices makes. */
    Nesting inside(Placement placement, @Nullable Permit held) {
        int onCallers = depthOnCallers + (placement.onExecutor() ? 0 : 1);
        return new Nesting(depth + 1, onCallers, held == null ? permit : held.inherit(), tooDeep);
    }

    public boolean isInsideExecutorCall() {
        return depth > depthOnCallers;
    }

    void checkDepth(CallName name) {
        if (depth >= MAX_DEPTH || depthOnCallers >= MAX_DEPTH_ON_CALLERS) {
            String bound = depth >= MAX_DEPTH
                    ? MAX_DEPTH + " calls deep"
                    : MAX_DEPTH_ON_CALLERS + " calls deep on their callers' threads";
            tooDeep.compareAndSet(
                    null,
                    new FanOutException(name + " is part of a fan-out nested more than " + bound
                            + ". Look for a recursion that has no end."));
        }
        FanOutException failure = tooDeep.get();
        if (failure != null) {
            throw failure;
        }
    }
}
