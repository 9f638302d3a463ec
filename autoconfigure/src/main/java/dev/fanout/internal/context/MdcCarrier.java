package dev.fanout.internal.context;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Carries the MDC. SLF4J copies the map in both directions, so no two threads share one. */
final class MdcCarrier extends HolderCarrier<Map<String, String>> {

    @Override
    @Nullable
    Map<String, String> get() {
        return MDC.getCopyOfContextMap();
    }

    @Override
    void set(@Nullable Map<String, String> values) {
        if (values == null) {
            MDC.clear();
        } else {
            MDC.setContextMap(values);
        }
    }
}
