package dev.fanout.internal.context.application;

import dev.fanout.internal.context.application.Treatments.Treatment;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A caller's own thread-locals, scoped values and tenants, around the rest of its context.
 *
 * <p>The values are set first, so that an accessor or a decorator has the last word. Only inside those can a worker tell
 * whether one of them has carried a value that Fanout cannot, and whether it has the caller's tenants.
 */
@SuppressWarnings("ReferenceEquality") // What matters is whether anyone has replaced a value.
final class CapturedState implements CallContext {

    private record Value(
            Field field,
            Variable variable,
            @Nullable Object value,
            boolean carried,
            @Nullable CopiedCollection copies) {}

    private record Tenant(TenantSource source, @Nullable Object callers) {}

    private final List<Value> values = new ArrayList<>();
    private final List<Tenant> tenants = new ArrayList<>();
    private final CallContext inner;
    private final boolean mayCarryMore;
    private final boolean blocking;
    private @Nullable CallerBound callerBound;

    CapturedState(CallContext inner, boolean mayCarryMore, boolean blocking, @Nullable CallerBound callerBound) {
        this.inner = inner;
        this.mayCarryMore = mayCarryMore;
        this.blocking = blocking;
        this.callerBound = callerBound;
    }

    void capture(Holder holder, Treatments treatments) {
        Variable variable = holder.variable();
        if (variable == null) {
            return;
        }
        Object value = variable.get();
        Treatment treatment = holder.listed() ? Treatment.CARRY : treatments.of(variable, value);
        if (treatment != Treatment.LEAVE) {
            CopiedCollection copies = value != null && treatment == Treatment.COPY ? CopiedCollection.of(value) : null;
            Value captured = new Value(holder.field(), variable, value, treatment == Treatment.CARRY, copies);
            values.add(captured);
            if (!captured.carried() && copies == null && !mayCarryMore) {
                callerBound = notCarried(captured);
            }
        }
    }

    void capture(TenantSource source) {
        tenants.add(new Tenant(source, source.current()));
    }

    @Override
    public @Nullable CallerBound callerBound() {
        return callerBound;
    }

    @Override
    public void run(Runnable slices) {
        Installation installation = new Installation();
        try {
            installation
                    .install(() -> inner.run(() -> installation.checkAndRun(slices)))
                    .run();
        } finally {
            installation.restore();
        }
        // Not thrown through the decorators, which might log it or wrap it.
        if (installation.lacking != null) {
            throw installation.lacking;
        }
    }

    @Override
    public void finish() {
        for (Value each : values) {
            if (each.copies() != null) {
                each.copies().addTo(each.variable().get(), each.field());
            }
        }
    }

    /** The captured values as they are set on one thread, with the thread's own values to restore. */
    private final class Installation {

        private final @Nullable Object[] own = new Object[values.size()];
        private final @Nullable Object[] given = new Object[own.length];
        private int installed;
        private @Nullable CallerBound lacking;

        /** Sets the thread-locals, and returns a task that runs {@code task} with the scoped values bound. */
        Runnable install(Runnable task) {
            for (Value each : values) {
                int i = installed;
                own[i] = each.variable().get();
                installed++;
                Object value = each.copies() != null
                        ? each.copies().newCopy()
                        : each.carried() ? each.value() : Variable.UNSET;
                switch (each.variable()) {
                    case Variable.Local local -> local.set(value);
                    case Variable.Scoped scoped -> task = scoped.around(task, value);
                }
                given[i] = value == Variable.UNSET ? each.variable().get() : value;
            }
            return task;
        }

        void checkAndRun(Runnable slices) {
            Runnable collecting = slices;
            for (int i = 0; i < given.length; i++) {
                Value each = values.get(i);
                if (each.carried() || each.variable().get() != given[i]) {
                    continue;
                }
                if (each.copies() == null) {
                    lacking = notCarried(each);
                    return;
                }
                if (blocking) {
                    collecting = collectingAdditions(
                            each.variable(), each.copies(), Objects.requireNonNull(given[i]), collecting);
                }
            }
            for (Tenant tenant : tenants) {
                if (!Objects.deepEquals(tenant.source().current(), tenant.callers())) {
                    lacking = tenant.source().mismatch();
                    return;
                }
            }
            collecting.run();
        }

        void restore() {
            for (int i = installed - 1; i >= 0; i--) {
                if (values.get(i).variable() instanceof Variable.Local local) {
                    local.set(own[i]);
                }
            }
        }
    }

    private static Runnable collectingAdditions(
            Variable variable, CopiedCollection copies, Object copy, Runnable slices) {
        return () -> {
            copies.enter(copy);
            try {
                slices.run();
            } finally {
                copies.leave(copy, variable.get());
            }
        };
    }

    private static CallerBound notCarried(Value each) {
        return new CallerBound(
                CallerBound.Kind.CONTEXT,
                "was called while " + Holder.nameOf(each.field()) + " holds a "
                        + Objects.requireNonNull(each.value()).getClass().getTypeName()
                        + ", which threads may not be able to share",
                "If they can, list that field in fanout.context.carry; if slices do not need it, in fanout.context.ignore.");
    }
}
