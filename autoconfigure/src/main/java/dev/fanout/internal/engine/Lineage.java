package dev.fanout.internal.engine;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.limit.Permit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A call's place among nested calls.
 *
 * @param level how many executor threads may be blocked on this call
 * @param depth how many slices enclose it, those on their callers' threads included
 * @param permit that of the nearest enclosing slice that holds one
 * @param runaway shared by a whole tree of calls, all of which end with this one failure once a branch is too deep
 */
public record Lineage(
        int level, int depth, @Nullable Permit permit, AtomicReference<@Nullable FanOutException> runaway) {

    private static final int MAX_DEPTH = 256;

    /** Such calls share one stack, and each takes several kilobytes of it. */
    private static final int MAX_DEPTH_ON_CALLER = 64;

    /** Returns the lineage of a call made now, on this thread. */
    public static Lineage current() {
        Lane lane = Lane.current();
        return lane == null ? new Lineage(0, 0, null, new AtomicReference<>()) : lane.nestedLineage();
    }

    void checkDepth(CallName name) {
        if (depth >= MAX_DEPTH || depth - level >= MAX_DEPTH_ON_CALLER) {
            String bound = depth >= MAX_DEPTH
                    ? MAX_DEPTH + " calls deep"
                    : MAX_DEPTH_ON_CALLER + " calls deep on their callers' threads";
            runaway.compareAndSet(
                    null,
                    new FanOutException(name + " is part of a fan-out nested more than " + bound
                            + ". Look for a recursion that has no end."));
        }
        FanOutException failure = runaway.get();
        if (failure != null) {
            throw failure;
        }
    }
}
