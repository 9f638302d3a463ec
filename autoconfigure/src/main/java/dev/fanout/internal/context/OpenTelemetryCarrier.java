package dev.fanout.internal.context;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries OpenTelemetry's context. By reflection, as the Java agent keeps a copy of the same API in another package. */
final class OpenTelemetryCarrier implements Carrier<Object> {

    private final PublicMethod current;
    private final PublicMethod makeCurrent;
    private final PublicMethod close;

    OpenTelemetryCarrier(Library library) {
        this.current = PublicMethod.of(library.type(), "current");
        this.makeCurrent = PublicMethod.of(library.type(), "makeCurrent");
        this.close = PublicMethod.of(makeCurrent.result(), "close");
    }

    @Override
    public @Nullable Object capture(boolean blocking) {
        return current.call(null);
    }

    @Override
    public Undo install(@Nullable Object context) {
        Object own = capture(false);
        Object scope = switchTo(context);
        return () -> {
            if (scope != null) {
                close.call(scope);
            }
            // Closing does nothing while a scope that a slice opened is still current.
            switchTo(own);
        };
    }

    private @Nullable Object switchTo(@Nullable Object context) {
        return Objects.equals(context, capture(false)) ? null : makeCurrent.call(context);
    }
}
