package dev.fanout.internal.shape;

import java.util.regex.Pattern;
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

    /** Returns {@code List<Sku>} for {@code java.util.List<com.example.Sku>}. */
    public static String shortName(ResolvableType type) {
        return QUALIFIER.matcher(type.toString()).replaceAll("");
    }
}
