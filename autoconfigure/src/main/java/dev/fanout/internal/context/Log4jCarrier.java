package dev.fanout.internal.context;

import java.util.List;
import org.apache.logging.log4j.ThreadContext;
import org.jspecify.annotations.Nullable;

/** Carries Log4j2's stack. Its map is the MDC. */
final class Log4jCarrier extends HolderCarrier<List<String>> {

    @Override
    @Nullable
    List<String> get() {
        return ThreadContext.getDepth() == 0 ? null : ThreadContext.cloneStack().asList();
    }

    @Override
    void set(@Nullable List<String> stack) {
        if (stack == null) {
            ThreadContext.clearStack();
        } else {
            ThreadContext.setStack(stack);
        }
    }
}
