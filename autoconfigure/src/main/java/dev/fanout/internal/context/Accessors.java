package dev.fanout.internal.context;

import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Adds carriers for the accessors in Micrometer's global registry, which can change at any time, and for one
 * application's accessor beans, which are never put there. A bean replaces a registered accessor of the same key.
 */
final class Accessors implements Supplier<List<Carrier<?>>> {

    private static final Set<String> CARRIED_ALREADY = Set.of(
            "io.micrometer.context.integration.Slf4jThreadLocalAccessor",
            "io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor",
            "org.springframework.context.i18n.LocaleContextThreadLocalAccessor",
            "org.springframework.security.core.context.SecurityContextHolderThreadLocalAccessor",
            "org.springframework.web.context.request.RequestAttributesThreadLocalAccessor");

    private record Known(List<ThreadLocalAccessor<?>> registered, List<Carrier<?>> carriers) {}

    private final List<Carrier<?>> builtIn;
    private final List<ThreadLocalAccessor<?>> beans = new ArrayList<>();
    private final List<ThreadLocalAccessor<?>> registered =
            ContextRegistry.getInstance().getThreadLocalAccessors();
    private volatile Known known;

    Accessors(List<Carrier<?>> builtIn, BeanLookup lookup) {
        this.builtIn = builtIn;
        lookup.all(ThreadLocalAccessor.class).forEach(beans::add);
        this.known = read();
    }

    @Override
    public List<Carrier<?>> get() {
        Known current = known;
        if (!registered.equals(current.registered())) {
            current = read();
            known = current;
        }
        return current.carriers();
    }

    private Known read() {
        List<ThreadLocalAccessor<?>> now = List.copyOf(registered);
        Map<Object, ThreadLocalAccessor<?>> byKey = new LinkedHashMap<>();
        now.forEach(accessor -> byKey.put(accessor.key(), accessor));
        beans.forEach(accessor -> byKey.put(accessor.key(), accessor));
        List<Carrier<?>> carriers = new ArrayList<>(builtIn);
        for (ThreadLocalAccessor<?> accessor : byKey.values()) {
            if (!CARRIED_ALREADY.contains(accessor.getClass().getName())) {
                carriers.add(new AccessorCarrier<>(accessor));
            }
        }
        return new Known(now, List.copyOf(carriers));
    }
}
