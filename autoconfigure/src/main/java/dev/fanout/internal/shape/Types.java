package dev.fanout.internal.shape;

import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/** Reads declared types, and names them in messages. */
public final class Types {

    /** Does not backtrack, as it runs at start-up for every parameter of every method that fans out. */
    private static final Pattern QUALIFIER = Pattern.compile("\\b(?:[^.<>, ]++\\.)++(?:[\\p{L}\\d_]+\\$)*");

    private Types() {}

    /** Returns {@code Object[]} for a {@code T[]} whose {@code T} each caller chooses, and any other type as it is. */
    public static ResolvableType withErasedComponent(ResolvableType type) {
        return type.isArray() && type.resolve() == null
                ? ResolvableType.forClass(
                        withErasedComponent(type.getComponentType()).toClass().arrayType())
                : type;
    }

    /** Counts the parameters in the method's source, where a suspend function has no continuation. */
    public static int parameterCount(Method method) {
        return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    }

    /** Names the plain type that stands for a special collection, map or iterable; null for any other type. */
    static @Nullable String plainFormOf(ResolvableType type) {
        for (Class<?> plain : List.of(Map.class, Set.class)) {
            if (plain.isAssignableFrom(type.toClass())) {
                return shortName(type.as(plain));
            }
        }
        return Iterable.class.isAssignableFrom(type.toClass()) && type.toClass() != Path.class
                ? "List<" + shortName(type.as(Iterable.class).getGeneric(0)) + ">"
                : null;
    }

    /** Returns {@code List<Sku>} for {@code java.util.List<com.example.Sku>}. */
    public static String shortName(ResolvableType type) {
        return QUALIFIER.matcher(type.toString()).replaceAll("");
    }
}
