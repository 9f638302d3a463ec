package dev.fanout.internal.limit;

import dev.fanout.SharedLimits;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/** The shared limits of one application, by name. */
public final class Gates implements SharedLimits {

    private final Map<String, Gate> gates = new ConcurrentSkipListMap<>();

    public Gates(Map<String, ? extends PermitStore> stores, ScheduledExecutorService timer) {
        this(stores, timer, System::nanoTime);
    }

    public Gates(Map<String, ? extends PermitStore> stores, ScheduledExecutorService timer, LongSupplier clock) {
        NestingOrder order = new NestingOrder(gates, clock);
        stores.forEach((name, store) -> {
            Gate gate = new Gate(name, store, order, timer, clock);
            store.watch(gate);
            gates.put(name, gate);
        });
    }

    @Override
    public Gate get(String name) {
        Gate gate = gates.get(name);
        if (gate == null) {
            throw new IllegalArgumentException("There is no shared limit named '" + name + "' under fanout.limits; "
                    + (gates.isEmpty() ? "none is defined" : "the known names are " + gates.keySet()));
        }
        return gate;
    }

    @Override
    public Set<String> names() {
        return Collections.unmodifiableSet(gates.keySet());
    }

    /** Lets go of timers and remote resources at shutdown. */
    public void rest() {
        gates.values().forEach(Gate::rest);
    }
}
