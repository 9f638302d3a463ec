package dev.fanout.internal.engine;

import dev.fanout.FanOutException;
import dev.fanout.internal.limit.Permit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A call's place among nested calls.
 *
 * @param level how many executor threads may be blocked on this call
 * @param depth how many slices enclose it; less than the level in a continuation of a returned future
 * @param permit that of the nearest enclosing slice that holds one
 * @param runaway shared by a whole tree of calls, so that its other branches stop once one has gone too deep
 */
public record Lineage(int level, int depth, @Nullable Permit permit, AtomicBoolean runaway) {

    static final int MAX_DEPTH = 256;

    /** Returns the lineage of a call made now, on this thread. */
    public static Lineage current() {
        Lane lane = Lane.current();
        return lane == null ? new Lineage(0, 0, null, new AtomicBoolean()) : lane.nestedLineage();
    }

    void checkDepth(CallName name) {
        if (depth > MAX_DEPTH) {
            runaway.set(true);
        }
        if (runaway.get()) {
            throw new FanOutException(name + " is part of a fan-out nested more than " + MAX_DEPTH
                    + " calls deep. Look for a recursion that has no end.");
        }
    }
}
