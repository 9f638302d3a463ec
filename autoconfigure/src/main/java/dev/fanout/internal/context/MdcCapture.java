package dev.fanout.internal.context;

import dev.fanout.internal.engine.CallContext;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Carries the MDC. */
public final class MdcCapture implements ContextCapture {

    @Override
    public CallContext capture(int threads, boolean blocking) {
        Map<String, String> captured = MDC.getCopyOfContextMap();
        return slices -> {
            Map<String, String> own = MDC.getCopyOfContextMap();
            set(captured);
            try {
                slices.run();
            } finally {
                set(own);
            }
        };
    }

    private static void set(@Nullable Map<String, String> values) {
        if (values == null) {
            MDC.clear();
        } else {
            MDC.setContextMap(values);
        }
    }
}
