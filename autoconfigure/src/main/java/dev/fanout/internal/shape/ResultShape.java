package dev.fanout.internal.shape;

import java.util.Optional;
import org.springframework.core.ResolvableType;

/**
 * What a method's slices give.
 *
 * @param value the type that is combined, such as {@code List<Quote>} for a {@code CompletableFuture<List<Quote>>}
 * @param isStreaming whether its elements reach the caller as they come, as those of a {@code Stream} do
 */
public record ResultShape(ResolvableType value, boolean isStreaming) {

    public ResultShape {
        value = Types.withErasedComponent(value);
    }

    public boolean isVoid() {
        Class<?> type = value.toClass();
        return type == void.class || type == Void.class || type.getName().equals("kotlin.Unit");
    }

    /** Whether the value is an {@code Optional} or a {@code ResponseEntity}, which is combined as its content is. */
    public boolean isWrapper() {
        return value.toClass() == Optional.class
                || value.toClass().getName().equals("org.springframework.http.ResponseEntity");
    }

    public ResultShape content() {
        return new ResultShape(value.getGeneric(0), isStreaming);
    }

    public boolean isMap() {
        return Containers.isMap(value.toClass());
    }
}
