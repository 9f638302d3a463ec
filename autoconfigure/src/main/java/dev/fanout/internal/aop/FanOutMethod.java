package dev.fanout.internal.aop;

import dev.fanout.internal.job.CallName;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.MisuseException;
import dev.fanout.internal.shape.Types;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;

/** A method that an annotation or a pointcut selects. It may yet be refused. All beans of its owner share it. */
final class FanOutMethod {

    private final Method method;
    private final Class<?> owner;
    private final List<MergedAnnotation<Annotation>> annotations;
    private final List<PointcutRule> rules;

    // Caches. Threads that race to fill one compute values that are equally good.
    volatile @Nullable MethodPlan plan;
    volatile @Nullable AdviceChains lastChains;

    /** The last bean created with this method. It is named if a call is refused before the start-up check. */
    volatile @Nullable String beanName;

    FanOutMethod(
            Method method, Class<?> owner, List<MergedAnnotation<Annotation>> annotations, List<PointcutRule> rules) {
        this.method = method;
        this.owner = owner;
        this.annotations = annotations;
        this.rules = rules;
    }

    /** Returns the most specific declaration, which is never a bridge. */
    Method method() {
        return method;
    }

    /** Returns the bean's class or, where that is generated, the interface that has the method. */
    Class<?> owner() {
        return owner;
    }

    List<MergedAnnotation<Annotation>> annotations() {
        return annotations;
    }

    List<PointcutRule> rules() {
        return rules;
    }

    Declaration declaration() {
        if (annotations.size() + rules.size() > 1) {
            throw new Misuse(
                    "it also has " + sources().get(1),
                    rules.isEmpty()
                            ? "keep one of @Series, @Parallel and @Limited"
                            : "narrow the pointcut, so that each method has one annotation or one pointcut");
        }
        return rules.isEmpty()
                ? Declaration.of(annotations.getFirst())
                : rules.getFirst().declaration();
    }

    CallName name() {
        String parameters = IntStream.range(0, Types.parameterCount(method))
                .mapToObj(position -> Types.shortName(ResolvableType.forMethodParameter(method, position, owner)))
                .collect(Collectors.joining(", "));
        return new CallName(
                owner.getName(),
                method.getName(),
                owner.getSimpleName() + "." + method.getName() + "(" + parameters + ")");
    }

    /** Returns what the user wrote, such as {@code @Limited(4)} or {@code fanout.methods.pricing}. */
    String source() {
        return sources().getFirst();
    }

    private List<String> sources() {
        return Stream.concat(
                        annotations.stream().map(Declaration::label),
                        rules.stream().map(PointcutRule::property))
                .toList();
    }

    MisuseException refusal(Misuse misuse, @Nullable String beanName) {
        String action = adaptedAction(misuse.action());
        return new MisuseException(
                "Cannot apply " + source() + " to " + name() + (beanName == null ? "" : " on bean '" + beanName + "'")
                        + ": " + misuse.getMessage() + ".",
                action.endsWith("...") ? action : action + ".");
    }

    /**
     * Rewords a fix for Kotlin, which has no 'final' to remove, and for a pointcut's method, which has no annotation.
     */
    private String adaptedAction(String action) {
        if (action.startsWith("remove 'final'") && KotlinDetector.isKotlinType(method.getDeclaringClass())) {
            return "declare the class and the function 'open', or apply the kotlin-spring compiler plugin, which opens"
                    + " classes that have @Component or one of its kind";
        }
        if (!annotations.isEmpty() || rules.size() != 1) {
            return action;
        }
        String items = source() + ".items = its position from 0";
        return action.replace("with @Items", "with " + items).replace("remove the annotation and ", "")
                + "; or narrow the pointcut";
    }
}
