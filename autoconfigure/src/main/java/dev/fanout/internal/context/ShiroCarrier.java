package dev.fanout.internal.context;

import java.util.Map;
import org.apache.shiro.SecurityUtils;
import org.apache.shiro.util.ScopedValues;
import org.apache.shiro.util.ThreadContext;
import org.jspecify.annotations.Nullable;

/** Carries Shiro's subject and security manager. */
final class ShiroCarrier extends HolderCarrier<Map<Object, Object>> {

    /** Shiro 3 keeps both in a scoped value, and looks in the thread context only where there is none. */
    @Override
    public Map<Object, Object> capture(boolean blocking) {
        if (Library.SHIRO_3.isPresent() && ScopedValues.INSTANCE.isBound()) {
            return Map.of(
                    ThreadContext.SUBJECT_KEY, SecurityUtils.getSubject(),
                    ThreadContext.SECURITY_MANAGER_KEY, SecurityUtils.getSecurityManager());
        }
        return get();
    }

    @Override
    Map<Object, Object> get() {
        return ThreadContext.getResources();
    }

    @Override
    void set(@Nullable Map<Object, Object> resources) {
        ThreadContext.remove();
        ThreadContext.setResources(resources);
    }
}
