package dev.fanout.internal.context.application;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A thread-local or scoped value in a field of the application's. It is read at each call, as it need not be final.
 *
 * @param bean its object, or null if it is static
 * @param listed whether {@code fanout.context.carry} names it
 */
record Holder(Field field, @Nullable Object bean, boolean listed) {

    Holder {
        ReflectionUtils.makeAccessible(field);
    }

    /** Runs for every bean at start-up, where a stream is measurably slower. */
    static List<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        try {
            for (Field field : type.getDeclaredFields()) {
                if (ThreadLocal.class.isAssignableFrom(field.getType()) || field.getType() == ScopedValue.class) {
                    fields.add(field);
                }
            }
        } catch (LinkageError _) {
            // The class needs a library that is absent.
        }
        return fields;
    }

    static String nameOf(Field field) {
        return field.getDeclaringClass().getName() + "#" + field.getName();
    }

    @SuppressWarnings("unchecked") // It is only ever given its own values, or copies of them.
    @Nullable
    Variable variable() {
        return switch (ReflectionUtils.getField(field, bean)) {
            case ThreadLocal<?> local -> new Variable.Local((ThreadLocal<@Nullable Object>) local);
            case ScopedValue<?> key -> new Variable.Scoped((ScopedValue<@Nullable Object>) key);
            case null, default -> null;
        };
    }
}
