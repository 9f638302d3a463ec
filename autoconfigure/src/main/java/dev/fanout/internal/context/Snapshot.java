package dev.fanout.internal.context;

import dev.fanout.internal.context.Carrier.Undo;
import dev.fanout.internal.job.CallContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What some carriers captured. Whichever of them throws, on the way in or out, all that were installed are undone. */
final class Snapshot implements CallContext {

    private final List<? extends Carrier<?>> carriers;
    private final @Nullable Object[] values;

    Snapshot(List<? extends Carrier<?>> carriers, boolean blocking) {
        this.carriers = carriers;
        this.values = new Object[carriers.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = carriers.get(i).capture(blocking);
        }
    }

    /** Whether any carrier but the first {@code count} has captured something. */
    boolean hasValueAfter(int count) {
        for (int i = count; i < values.length; i++) {
            if (values[i] != null) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void run(Runnable slices) {
        Undo[] undos = new Undo[values.length];
        try (Undo all = () -> undo(undos, undos.length)) {
            for (int i = 0; i < values.length; i++) {
                undos[i] = install(carriers.get(i), values[i]);
            }
            slices.run();
        }
    }

    @SuppressWarnings("unchecked") // The value is the one that this carrier captured.
    private static <V> Undo install(Carrier<V> carrier, @Nullable Object value) {
        return carrier.install((V) value);
    }

    private static void undo(Undo[] undos, int count) {
        for (int i = count - 1; i >= 0; i--) {
            try {
                if (undos[i] != null) {
                    undos[i].close();
                }
            } catch (RuntimeException | Error failure) {
                int earlier = i;
                try (Undo rest = () -> undo(undos, earlier)) {
                    throw failure;
                }
            }
        }
    }
}
