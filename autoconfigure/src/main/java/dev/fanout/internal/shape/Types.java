package dev.fanout.internal.shape;

import java.util.regex.Pattern;
import org.springframework.core.ResolvableType;

/** Names types in messages. */
public final class Types {

    private static final Pattern QUALIFIER = Pattern.compile("(\\p{javaJavaIdentifierPart}+\\.)+([\\p{L}\\d_]+\\$)*");

    private Types() {}

    /** Returns {@code List<Sku>} for {@code java.util.List<com.example.Sku>}. */
    public static String shortName(ResolvableType type) {
        return QUALIFIER.matcher(type.toString()).replaceAll("");
    }
}
