package dev.fanout.internal.shape;

import java.lang.reflect.Method;
import java.util.Optional;
import org.springframework.core.ResolvableType;

/**
 * What a method returns: a value, and how that value arrives.
 *
 * @param value the type that is combined, such as {@code List<Quote>} for a {@code CompletableFuture<List<Quote>>}
 */
public record ResultShape(Arrival arrival, ResolvableType value) {

    public ResultShape {
        value = Types.withErasedComponent(value);
    }

    public enum Arrival {
        VALUE,
        STREAM,
        FUTURE,
        MONO,
        FLUX;

        /** Whether the method returns before its work is done, and never blocks. */
        public boolean isAsync() {
            return this != VALUE && this != STREAM;
        }

        public boolean isStreaming() {
            return this == STREAM || this == FLUX;
        }
    }

    /** With a merger of the user's choice, a {@code Stream} is a value like any other. */
    public static ResultShape of(Method method, Class<?> targetClass, boolean hasMerger) {
        ResolvableType returned = ResolvableType.forMethodReturnType(method, targetClass);
        return switch (returned.toClass().getName()) {
            case "java.util.stream.Stream" -> new ResultShape(hasMerger ? Arrival.VALUE : Arrival.STREAM, returned);
            case "java.util.concurrent.CompletableFuture", "java.util.concurrent.CompletionStage" ->
                new ResultShape(Arrival.FUTURE, returned.getGeneric(0));
            case "reactor.core.publisher.Mono" -> new ResultShape(Arrival.MONO, returned.getGeneric(0));
            case "reactor.core.publisher.Flux" -> new ResultShape(Arrival.FLUX, returned);
            default -> new ResultShape(Arrival.VALUE, returned);
        };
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
        return new ResultShape(arrival, value.getGeneric(0));
    }

    public boolean isMap() {
        return Containers.isMap(value.toClass());
    }
}
