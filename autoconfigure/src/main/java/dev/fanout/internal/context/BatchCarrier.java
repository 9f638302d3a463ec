package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;

/** Carries Spring Batch's step or job scope. By reflection, as Batch 6 moved the executions to other packages. */
final class BatchCarrier implements Carrier<Object> {

    private final PublicMethod getContext;
    private final PublicMethod getExecution;
    private final PublicMethod register;
    private final PublicMethod close;

    BatchCarrier(Library manager, String executionGetter) {
        this.getContext = PublicMethod.of(manager.type(), "getContext");
        this.getExecution = PublicMethod.of(getContext.result(), executionGetter);
        this.register = PublicMethod.of(manager.type(), "register", getExecution.result());
        this.close = PublicMethod.of(manager.type(), "close");
    }

    @Override
    public @Nullable Object capture(boolean blocking) {
        Object context = getContext.call(null);
        return context == null ? null : getExecution.call(context);
    }

    @Override
    public Undo install(@Nullable Object execution) {
        if (execution == null) {
            return Undo.NOTHING;
        }
        register.call(null, execution);
        return () -> close.call(null);
    }
}
