package dev.fanout.internal.context;

import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries a Micrometer tracer's current span, which need not belong to an observation. */
record TracerCarrier(Tracer tracer) implements Carrier<Span> {

    static List<TracerCarrier> forEachTracer(BeanLookup beans) {
        return beans.all(Tracer.class).stream().map(TracerCarrier::new).toList();
    }

    @Override
    public @Nullable Span capture(boolean blocking) {
        return tracer.currentSpan();
    }

    @Override
    public Undo install(@Nullable Span span) {
        return Objects.equals(span, tracer.currentSpan()) ? Undo.NOTHING : tracer.withSpan(span)::close;
    }
}
