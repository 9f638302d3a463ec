package dev.fanout.internal.engine;

import dev.fanout.internal.limit.Permit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's stay in a call: it sets the caller's context once, then runs slice after slice until none is ready or
 * another call needs the thread more.
 */
final class Lane {

    private static final ThreadLocal<@Nullable Lane> CURRENT = new ThreadLocal<>();

    private final Call call;
    private @Nullable Slot slot;
    private boolean arrived;
    private boolean left;

    Lane(Call call, @Nullable Slot slot) {
        this.call = call;
        this.slot = slot;
    }

    static @Nullable Lane current() {
        return CURRENT.get();
    }

    /**
     * Completes a call's future. If the call is nested, so are those that its continuations make, even on a thread
     * that is not ours: the enclosing slice may be joining them.
     */
    static void completing(Call call, Runnable completion) {
        if (call.lineage.level() == 0 || CURRENT.get() != null) {
            completion.run();
            return;
        }
        CURRENT.set(new Lane(call, null));
        try {
            completion.run();
        } finally {
            CURRENT.remove();
        }
    }

    /** Never throws. */
    void serve(BooleanSupplier shouldYield) {
        Lane outer = CURRENT.get();
        CURRENT.set(this);
        try {
            runInContext(shouldYield);
        } finally {
            left = true;
            try {
                // May complete the caller's future, and so run its continuations, which can make calls of their own.
                call.crew.leave(slot);
            } finally {
                CURRENT.set(outer);
            }
        }
    }

    private void runInContext(BooleanSupplier shouldYield) {
        try {
            call.context.run(() -> {
                if (CURRENT.get() == this && !arrived) {
                    arrived = true;
                    call.crew.arrived();
                    call.audience.inScope(() -> runSlices(shouldYield));
                }
            });
            if (!arrived) {
                call.abort("a TaskDecorator did not run its task on the thread that it was given", null);
            }
        } catch (Throwable failure) {
            call.abort("the caller's context could not be set on a worker, or removed from it", failure);
        }
    }

    private void runSlices(BooleanSupplier shouldYield) {
        while (slot != null) {
            Slot current = slot;
            if (current.runUntilPending(shouldYield)) {
                slot = null;
                current.awaitCompletion();
                slot = shouldYield.getAsBoolean() ? null : call.crew.nextSlot();
            } else {
                return;
            }
        }
    }

    /** Returns the lineage of a call that this lane's thread makes now. */
    Lineage nestedLineage() {
        Lineage own = call.lineage;
        Slot enclosing = left ? null : slot;
        Permit permit = enclosing == null ? null : enclosing.permit();
        return new Lineage(
                own.level() + (call.placement.onExecutor() ? 1 : 0),
                own.depth() + (enclosing == null ? 0 : 1),
                permit == null ? own.permit() : permit.inherit(),
                own.depth() == 0 && left ? new AtomicReference<>() : own.runaway());
    }
}
