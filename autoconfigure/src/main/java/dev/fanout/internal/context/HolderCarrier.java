package dev.fanout.internal.context;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries state that is simply read and written. It writes only what differs, as reading a thread-local is much cheaper
 * than removing it, and most state is absent on both sides.
 */
abstract class HolderCarrier<V> implements Carrier<V> {

    abstract @Nullable V get();

    abstract void set(@Nullable V value);

    @Override
    public @Nullable V capture(boolean blocking) {
        return get();
    }

    @Override
    public final Undo install(@Nullable V value) {
        V own = get();
        if (!Objects.equals(own, value)) {
            set(value);
        }
        return () -> {
            if (!Objects.equals(own, get())) {
                set(own);
            }
        };
    }
}
