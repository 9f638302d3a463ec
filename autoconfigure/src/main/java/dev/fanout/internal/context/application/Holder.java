package dev.fanout.internal.context.application;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A thread-local field of the application's. It is read at each call, as it need not be final.
 *
 * @param bean its object, or null if it is static
 * @param listed whether {@code fanout.context.carry} names it
 */
record Holder(Field field, @Nullable Object bean, boolean listed) {

    /** Stands for the value of a thread-local whose initial value throws, as one may that nobody has set. */
    static final Object UNSET = new Object();

    Holder {
        ReflectionUtils.makeAccessible(field);
    }

    /** Runs for every bean at start-up, where a stream is measurably slower. */
    static List<Field> fieldsOf(Class<?> type) {
        try {
            List<Field> fields = new ArrayList<>();
            for (Field field : type.getDeclaredFields()) {
                if (ThreadLocal.class.isAssignableFrom(field.getType())) {
                    fields.add(field);
                }
            }
            return fields;
        } catch (LinkageError needsAnAbsentLibrary) {
            return List.of();
        }
    }

    static String nameOf(Field field) {
        return field.getDeclaringClass().getName() + "#" + field.getName();
    }

    @SuppressWarnings("unchecked") // It is only ever given its own values, or copies of them.
    @Nullable
    ThreadLocal<@Nullable Object> threadLocal() {
        return (ThreadLocal<@Nullable Object>) ReflectionUtils.getField(field, bean);
    }

    static @Nullable Object read(ThreadLocal<@Nullable Object> local) {
        try {
            return local.get();
        } catch (RuntimeException noInitialValue) {
            return UNSET;
        }
    }

    static void write(ThreadLocal<@Nullable Object> local, @Nullable Object value) {
        if (value == UNSET) {
            local.remove();
        } else {
            local.set(value);
        }
    }
}
