package dev.fanout.internal.context;

import io.micrometer.context.ThreadLocalAccessor;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries what one of Micrometer's accessors does. Its own snapshots would not be undone after one of them threw. */
record AccessorCarrier<V>(ThreadLocalAccessor<V> accessor) implements Carrier<V> {

    @Override
    public @Nullable V capture(boolean blocking) {
        return accessor.getValue();
    }

    @Override
    public Undo install(@Nullable V value) {
        V own = accessor.getValue();
        if (own == null && value == null) {
            return this::removeWhatSlicesSet;
        }
        Undo undo = own == null ? accessor::restore : () -> accessor.restore(own);
        try {
            if (value == null) {
                accessor.setValue();
            } else {
                accessor.setValue(value);
            }
        } catch (RuntimeException | Error failure) {
            if (!Objects.equals(own, accessor.getValue())) {
                undo.close();
            }
            throw failure;
        }
        return undo;
    }

    private void removeWhatSlicesSet() {
        if (accessor.getValue() != null) {
            accessor.restore();
        }
    }
}
