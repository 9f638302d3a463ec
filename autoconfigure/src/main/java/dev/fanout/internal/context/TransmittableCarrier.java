package dev.fanout.internal.context;

import com.alibaba.ttl.TransmittableThreadLocal.Transmitter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries every {@code TransmittableThreadLocal}. */
final class TransmittableCarrier implements Carrier<Object> {

    @Override
    public Object capture(boolean blocking) {
        return Transmitter.capture();
    }

    @Override
    public Undo install(@Nullable Object values) {
        Object own = Transmitter.replay(Objects.requireNonNull(values));
        return () -> Transmitter.restore(own);
    }
}
