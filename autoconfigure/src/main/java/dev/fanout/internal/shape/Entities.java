package dev.fanout.internal.shape;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;

/** Recognises JPA entities by their annotations' names, as JPA is optional. */
public final class Entities {

    private Entities() {}

    public static boolean isEntity(Class<?> type) {
        MergedAnnotations annotations = MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS);
        return annotations.isPresent("jakarta.persistence.Entity")
                || annotations.isPresent("jakarta.persistence.MappedSuperclass");
    }

    /** Whether a type is an entity, or has one among its elements, type arguments or fields, at any depth. */
    public static boolean occurIn(ResolvableType type) {
        return occurIn(type, new HashSet<>(), new HashSet<>());
    }

    /** A type argument may refer to itself. Fields are read once for each class, which bounds the search. */
    private static boolean occurIn(ResolvableType type, Set<ResolvableType> seen, Set<Class<?>> opened) {
        if (!seen.add(type)) {
            return false;
        }
        Class<?> raw = type.toClass();
        List<ResolvableType> parts = new ArrayList<>(List.of(type.getGenerics()));
        if (type.isArray()) {
            parts.add(type.getComponentType());
        } else if (!raw.getName().startsWith("java.") && opened.add(raw)) {
            if (isEntity(raw)) {
                return true;
            }
            parts.add(type.getSuperType());
            parts.addAll(fieldTypesOf(raw));
        }
        return parts.stream().anyMatch(part -> occurIn(part, seen, opened));
    }

    private static List<ResolvableType> fieldTypesOf(Class<?> type) {
        List<ResolvableType> types = new ArrayList<>();
        try {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    types.add(ResolvableType.forType(field.getGenericType()));
                }
            }
        } catch (LinkageError | TypeNotPresentException _) {
            // The class needs a library that is absent.
        }
        return types;
    }
}
