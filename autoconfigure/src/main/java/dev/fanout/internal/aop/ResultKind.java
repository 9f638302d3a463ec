package dev.fanout.internal.aop;

import dev.fanout.internal.job.Job.Completion;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import java.lang.reflect.Method;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** The kinds of result that a method can have. {@link SplitCall} runs each kind. */
enum ResultKind {
    VALUE(Completion.RETURN, false),
    STREAM(Completion.RETURN, true),
    FUTURE(Completion.STAGE, false),
    MONO(Completion.SUBSCRIPTION, false),
    FLUX(Completion.SUBSCRIPTION, true),
    /** Inside a Spring proxy, the result of a suspend function is a {@code Mono}, which the proxy awaits. */
    SUSPEND(Completion.SUBSCRIPTION, false),
    /** Inside a Spring proxy, the {@code Flow} of a suspend function is a {@code Flux}. */
    SUSPEND_FLOW(Completion.SUBSCRIPTION, true),
    FLOW(Completion.SUBSCRIPTION, true);

    /** A class of kotlinx-coroutines-reactor, which Spring's proxies also need for suspend functions. */
    static final String COROUTINE_BRIDGE = "kotlinx.coroutines.reactor.MonoKt";

    private final Completion completion;
    private final boolean isStreaming;

    ResultKind(Completion completion, boolean isStreaming) {
        this.completion = completion;
        this.isStreaming = isStreaming;
    }

    /** Types are known by name, as their libraries are optional. With a merger, a {@code Stream} is a plain value. */
    static ResultKind of(Method method, Class<?> targetClass, boolean hasMerger) {
        Class<?> returned =
                ResolvableType.forMethodReturnType(method, targetClass).toClass();
        boolean suspends = KotlinDetector.isSuspendingFunction(method);
        boolean flows = returned.getName().equals("kotlinx.coroutines.flow.Flow");
        if (suspends || flows) {
            checkCoroutine(returned);
            return !flows ? SUSPEND : suspends ? SUSPEND_FLOW : FLOW;
        }
        return switch (returned.getName()) {
            case "java.util.stream.Stream" -> hasMerger ? VALUE : STREAM;
            case "java.util.concurrent.CompletableFuture", "java.util.concurrent.CompletionStage" -> FUTURE;
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux" -> FLUX;
            default -> VALUE;
        };
    }

    private static void checkCoroutine(Class<?> returned) {
        if (!KotlinDetector.isKotlinReflectPresent()
                || !ClassUtils.isPresent(COROUTINE_BRIDGE, ResultKind.class.getClassLoader())) {
            throw new Misuse(
                    "it suspends or returns a Flow, and Spring's libraries for coroutines are missing",
                    "add org.jetbrains.kotlinx:kotlinx-coroutines-reactor and org.jetbrains.kotlin:kotlin-reflect");
        }
        if (KotlinDetector.isInlineClass(returned)) {
            throw new Misuse(
                    "it suspends and returns the value class " + returned.getSimpleName()
                            + ", which a slice may give boxed or not",
                    "return a collection or an ordinary class");
        }
    }

    Completion completion() {
        return completion;
    }

    ResultShape shapeOf(Method method, Class<?> targetClass) {
        ResolvableType returned = ResolvableType.forMethodReturnType(method, targetClass);
        return new ResultShape(this == FUTURE || this == MONO ? returned.getGeneric(0) : returned, isStreaming);
    }
}
