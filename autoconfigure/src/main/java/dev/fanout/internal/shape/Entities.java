package dev.fanout.internal.shape;

import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;

/** Recognises JPA entities by their annotations' names, as JPA is optional. */
public final class Entities {

    /** A type variable may be bounded by itself, and {@link ResolvableType} makes an unequal copy of it each time. */
    private record Visit(Type declared, Class<?> resolved) {}

    private Entities() {}

    public static boolean isEntity(Class<?> type) {
        return hasAnnotation(type, "jakarta.persistence.Entity");
    }

    /** Whether a type is an entity, or has one among its elements, type arguments, fields or permitted subclasses. */
    public static boolean occurIn(ResolvableType type) {
        return occurIn(type, new HashSet<>());
    }

    private static boolean occurIn(ResolvableType type, Set<Visit> visited) {
        try {
            Class<?> raw = type.toClass();
            return visited.add(new Visit(type.getType(), raw))
                    && (isEntity(raw)
                            || hasAnnotation(raw, "jakarta.persistence.MappedSuperclass")
                            || partsOf(type).stream().anyMatch(part -> occurIn(part, visited)));
        } catch (LinkageError | TypeNotPresentException _) {
            // The type needs a library that is absent, so no result can have it.
            return false;
        }
    }

    private static List<ResolvableType> partsOf(ResolvableType type) {
        List<ResolvableType> parts = new ArrayList<>(List.of(type.getGenerics()));
        Class<?> raw = type.toClass();
        if (type.isArray()) {
            parts.add(type.getComponentType());
        } else if (!raw.getName().startsWith("java.")) {
            parts.add(type.getSuperType());
            Stream.of(raw.getDeclaredFields())
                    .filter(field -> !Modifier.isStatic(field.getModifiers()))
                    .forEach(field -> parts.add(ResolvableType.forType(field.getGenericType())));
            Stream.ofNullable(raw.getPermittedSubclasses())
                    .flatMap(Stream::of)
                    .forEach(subclass -> parts.add(ResolvableType.forClass(subclass)));
        }
        return parts;
    }

    private static boolean hasAnnotation(Class<?> type, String name) {
        return MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS)
                .isPresent(name);
    }
}
