package dev.fanout.internal.engine;

import dev.fanout.internal.job.CallContext;

/** Where a call was made. A lazy result starts later, and perhaps elsewhere, but runs as if it had started there. */
public record Origin(CallContext context, Lineage lineage, Thread thread) {

    Origin(CallContext context, Lineage lineage) {
        this(context, lineage, Thread.currentThread());
    }

    public Origin within(Lineage other) {
        return new Origin(context, other, thread);
    }

    /** The calling thread needs no context set, and a decorator's clean-up would take its own away. */
    CallContext contextFor(Placement placement) {
        if (placement.onExecutor() || context == CallContext.NONE) {
            return context;
        }
        return slices -> (Thread.currentThread() == thread ? CallContext.NONE : context).run(slices);
    }
}
