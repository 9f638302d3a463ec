package dev.fanout.internal.aop;

import dev.fanout.FailurePolicy;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.shape.Misuse;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** What a user wrote for a method, with placeholders unresolved. Empty text means not given. */
public record Declaration(
        Mode mode,
        String limit,
        String batchSize,
        String weight,
        long batchWeight,
        FailurePolicy onFailure,
        String timeout,
        String sliceTimeout,
        @Nullable Class<?> merger,
        TransactionPolicy transaction,
        String sharedLimit,
        String key,
        int perKey,
        int overloadRetries,
        int hedges,
        List<Integer> items) {

    private static final String[] LIMIT = {"value", "limit", "limitString"};
    private static final Map<Class<? extends Annotation>, Mode> ANNOTATIONS =
            Map.of(Series.class, Mode.SERIES, Parallel.class, Mode.PARALLEL, Limited.class, Mode.LIMITED);

    /** Returns our annotations on one declaration of a method, whether direct or on another annotation. */
    static List<MergedAnnotation<Annotation>> annotationsOn(AnnotatedElement element) {
        List<MergedAnnotation<Annotation>> found = new ArrayList<>();
        for (MergedAnnotation<Annotation> annotation : MergedAnnotations.from(element)) {
            if (ANNOTATIONS.containsKey(annotation.getType())) {
                found.add(annotation);
            }
        }
        return found;
    }

    static boolean isFanOutAnnotation(Class<?> annotationType) {
        return ANNOTATIONS.containsKey(annotationType)
                || !annotationsOn(annotationType).isEmpty();
    }

    /** Returns an annotation as messages show it. */
    static String label(MergedAnnotation<?> annotation) {
        String name = "@" + annotation.getType().getSimpleName();
        if (annotation.getType() != Limited.class) {
            return name;
        }
        return Stream.of(LIMIT)
                .filter(annotation::hasNonDefaultValue)
                .findFirst()
                .map(attribute -> name + "(" + textOf(annotation, attribute) + ")")
                .orElse(name);
    }

    static Declaration of(MergedAnnotation<?> annotation) {
        Mode mode = Objects.requireNonNull(ANNOTATIONS.get(annotation.getType()));
        Class<?> merger = annotation.getClass("merger");
        return new Declaration(
                mode,
                mode == Mode.LIMITED ? oneOf(annotation, LIMIT) : "",
                oneOf(annotation, "batchSize", "batchSizeString"),
                annotation.getString("weight"),
                annotation.getLong("batchWeight"),
                annotation.getEnum("onFailure", FailurePolicy.class),
                annotation.getString("timeout"),
                annotation.getString("sliceTimeout"),
                merger == Merger.class ? null : merger,
                annotation.getEnum("transaction", TransactionPolicy.class),
                annotation.getString("sharedLimit"),
                mode == Mode.SERIES ? "" : annotation.getString("key"),
                mode == Mode.SERIES ? 1 : annotation.getInt("perKey"),
                annotation.getInt("overloadRetries"),
                mode == Mode.SERIES ? 0 : annotation.getInt("hedges"),
                List.of());
    }

    /** Returns the value of whichever of several attributes for one setting was given, or else the first's default. */
    private static String oneOf(MergedAnnotation<?> annotation, String... attributes) {
        List<String> given =
                Stream.of(attributes).filter(annotation::hasNonDefaultValue).toList();
        if (given.stream()
                        .map(attribute -> textOf(annotation, attribute))
                        .distinct()
                        .count()
                > 1) {
            throw new Misuse("it gives both " + String.join(" and ", given), "keep one of them");
        }
        return textOf(annotation, given.isEmpty() ? attributes[0] : given.getFirst());
    }

    private static String textOf(MergedAnnotation<?> annotation, String attribute) {
        return annotation.getValue(attribute).orElseThrow().toString();
    }
}
