package dev.fanout.internal.context;

import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import org.jspecify.annotations.Nullable;

/** Carries the data source that dynamic-datasource's {@code @DS} chose. */
final class DynamicDataSourceCarrier implements Carrier<String> {

    @Override
    public @Nullable String capture(boolean blocking) {
        return DynamicDataSourceContextHolder.peek();
    }

    @Override
    public Undo install(@Nullable String name) {
        String own = DynamicDataSourceContextHolder.peek();
        if (name != null || own != null) {
            // For null it pushes the name of the primary one.
            DynamicDataSourceContextHolder.push(name);
        }
        return own == null ? DynamicDataSourceCarrier::clear : DynamicDataSourceContextHolder::poll;
    }

    private static void clear() {
        if (DynamicDataSourceContextHolder.peek() != null) {
            DynamicDataSourceContextHolder.clear();
        }
    }
}
