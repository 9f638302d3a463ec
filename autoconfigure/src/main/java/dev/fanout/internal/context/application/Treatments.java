package dev.fanout.internal.context.application;

import com.alibaba.ttl.TransmittableThreadLocal;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.shape.Entities;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.Buffer;
import java.security.MessageDigest;
import java.text.Format;
import java.time.format.DateTimeFormatter;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Decides by the caller's value what a worker gets in a holder. The manual has the same table. */
final class Treatments {

    enum Treatment {
        /** Workers keep their own. */
        LEAVE,
        /** Workers get the same object. */
        CARRY,
        /** Each worker gets a copy, and the caller gets what they add. */
        COPY,
        /** Only an accessor or a decorator could carry it. */
        CALLER_ONLY
    }

    private static final Set<Class<?>> SIMPLE =
            Set.of(String.class, BigDecimal.class, BigInteger.class, UUID.class, Locale.class);
    private static final List<Class<?>> HELPERS = List.of(
            Format.class,
            DateTimeFormatter.class,
            Calendar.class,
            MessageDigest.class,
            RandomGenerator.class,
            Buffer.class,
            StringBuilder.class,
            StringBuffer.class,
            ByteArrayOutputStream.class,
            byte[].class,
            char[].class);
    private static final List<Class<?>> CONTAINERS =
            List.of(Collection.class, Map.class, Optional.class, AtomicReference.class, Object[].class);

    private final ApplicationPackages packages;
    private final Map<Class<?>, List<Field>> components = new ConcurrentHashMap<>();
    private final Map<Class<?>, Treatment> withInitialValue = new ConcurrentHashMap<>();
    private final Map<Class<?>, Treatment> withoutInitialValue = new ConcurrentHashMap<>();
    private final Map<Class<?>, Boolean> hasInitialValue = new ConcurrentHashMap<>();

    Treatments(ApplicationPackages packages) {
        this.packages = packages;
    }

    Treatment of(Variable variable, @Nullable Object value) {
        if (value == null || Variable.UNSET.equals(value) || isSimple(value)) {
            return Treatment.CARRY;
        }
        if (Library.TRANSMITTABLE.isPresent()
                && variable instanceof Variable.Local(var local)
                && local instanceof TransmittableThreadLocal) {
            // It has a carrier.
            return Treatment.LEAVE;
        }
        if (isOfTheJdk(value.getClass()) && holdsOnlySimple(value)) {
            return Treatment.COPY;
        }
        if (!(variable instanceof Variable.Local(var local))) {
            // A worker has no helper of its own in a scoped value.
            Treatment treatment = withoutInitialValue.computeIfAbsent(value.getClass(), type -> ofClass(type, false));
            return treatment == Treatment.LEAVE ? Treatment.CALLER_ONLY : treatment;
        }
        return hasInitialValue.computeIfAbsent(local.getClass(), Treatments::overridesInitialValue)
                ? withInitialValue.computeIfAbsent(value.getClass(), type -> ofClass(type, true))
                : withoutInitialValue.computeIfAbsent(value.getClass(), type -> ofClass(type, false));
    }

    private Treatment ofClass(Class<?> type, boolean initialValue) {
        if (HELPERS.stream().anyMatch(helper -> helper.isAssignableFrom(type))) {
            return Treatment.LEAVE;
        }
        if (packages.contains(type.getName())) {
            return initialValue || Entities.isEntity(type) ? Treatment.CALLER_ONLY : Treatment.CARRY;
        }
        // The JDK's containers are no helpers: what they hold may well be the user.
        boolean container = (isOfTheJdk(type) || type.isArray())
                && CONTAINERS.stream().anyMatch(each -> each.isAssignableFrom(type));
        return initialValue && !container ? Treatment.LEAVE : Treatment.CALLER_ONLY;
    }

    private boolean holdsOnlySimple(Object value) {
        return value instanceof Map<?, ?> map
                ? areSimple(map.keySet()) && areSimple(map.values())
                : value instanceof Collection<?> collection && areSimple(collection);
    }

    private boolean areSimple(Collection<?> values) {
        for (Object value : values) {
            if (!isSimple(value)) {
                return false;
            }
        }
        return true;
    }

    private boolean isSimple(@Nullable Object value) {
        if (value == null || value instanceof Enum || value instanceof Date || value instanceof TimeZone) {
            return true;
        }
        Class<?> type = value.getClass();
        if (value instanceof Optional<?> optional) {
            return isSimple(optional.orElse(null));
        }
        if (value instanceof Record) {
            for (Field component : components.computeIfAbsent(type, Treatments::componentsOf)) {
                if (!component.trySetAccessible() || !isSimple(ReflectionUtils.getField(component, value))) {
                    return false;
                }
            }
            return true;
        }
        return SIMPLE.contains(type)
                || ClassUtils.isPrimitiveWrapper(type)
                || type.getPackageName().equals("java.time");
    }

    private static List<Field> componentsOf(Class<?> type) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .toList();
    }

    private static boolean isOfTheJdk(Class<?> type) {
        return type.getName().startsWith("java.");
    }

    private static boolean overridesInitialValue(Class<?> type) {
        Method method = ReflectionUtils.findMethod(type, "initialValue");
        return method == null || method.getDeclaringClass() != ThreadLocal.class;
    }
}
