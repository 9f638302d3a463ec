package dev.fanout.internal.context;

import dev.fanout.internal.job.Unchecked;
import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A library's public method, for carriers that cannot be compiled against one signature. It needs no Spring. */
record PublicMethod(Method method) {

    static PublicMethod of(Class<?> type, String name, Class<?>... parameters) {
        try {
            return new PublicMethod(type.getMethod(name, parameters));
        } catch (NoSuchMethodException missing) {
            throw new IllegalStateException("Fanout does not support this version of " + type.getName(), missing);
        }
    }

    Class<?> result() {
        return method.getReturnType();
    }

    @Nullable
    Object call(@Nullable Object target, Object... arguments) {
        try {
            return method.invoke(target, arguments);
        } catch (ReflectiveOperationException failure) {
            throw Unchecked.rethrow(Objects.requireNonNullElse(failure.getCause(), failure));
        }
    }
}
