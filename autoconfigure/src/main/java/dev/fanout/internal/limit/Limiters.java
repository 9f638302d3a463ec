package dev.fanout.internal.limit;

import dev.fanout.SharedLimits;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/** The shared limits of one application, by name. */
public final class Limiters implements SharedLimits {

    public static final Duration DEFAULT_STALL_TIMEOUT = Duration.ofMinutes(5);
    public static final Duration MIN_STALL_TIMEOUT = Duration.ofMillis(100);

    private final Map<String, Limiter> limiters = new ConcurrentSkipListMap<>();
    private final ScheduledExecutorService timer;
    private final LongSupplier clock;
    private final NestingOrder order;

    public Limiters(Map<String, ? extends PermitStore> stores, ScheduledExecutorService timer) {
        this(stores, timer, System::nanoTime);
    }

    public Limiters(Map<String, ? extends PermitStore> stores, ScheduledExecutorService timer, LongSupplier clock) {
        this.timer = timer;
        this.clock = clock;
        this.order = new NestingOrder(clock);
        stores.forEach((name, store) -> add(name, store, DEFAULT_STALL_TIMEOUT));
    }

    public void add(String name, PermitStore store, Duration stallTimeout) {
        Limiter limiter = new Limiter(name, store, stallTimeout, order, timer, clock);
        store.watch(limiter);
        limiters.put(name, limiter);
    }

    @Override
    public Limiter get(String name) {
        Limiter limiter = limiters.get(name);
        if (limiter == null) {
            throw new IllegalArgumentException("There is no shared limit named '" + name + "' under fanout.limits; "
                    + (limiters.isEmpty() ? "none is defined" : "the known names are " + limiters.keySet()));
        }
        return limiter;
    }

    @Override
    public Set<String> names() {
        return Collections.unmodifiableSet(limiters.keySet());
    }

    /** Lets go of timers and remote resources at shutdown. */
    public void releaseResources() {
        limiters.values().forEach(Limiter::releaseResources);
    }

    public void resume() {
        limiters.values().forEach(Limiter::resume);
    }
}
