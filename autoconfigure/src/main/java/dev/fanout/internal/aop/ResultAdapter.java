package dev.fanout.internal.aop;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Job.Completion;
import dev.fanout.internal.job.PartialFailure;
import dev.fanout.internal.reactor.CoroutineCalls;
import dev.fanout.internal.reactor.ReactiveCalls;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** One constant for each kind of result: how a slice's is taken in, and how the call's is given back. */
enum ResultAdapter {
    VALUE(Completion.RETURN, false) {
        @Override
        @Nullable
        Object call(Engine engine, SplitCall call) throws Throwable {
            Runnable writeBack = call.trackChanges();
            try {
                return engine.run(call.job(), call.plan().mayThrowInterrupted());
            } finally {
                call.closeInput();
                writeBack.run();
            }
        }
    },

    STREAM(Completion.RETURN, true) {
        @Override
        Object call(Engine engine, SplitCall call) {
            try {
                return engine.stream(call.job()).onClose(call::closeInput);
            } catch (Throwable failure) {
                call.closeInput();
                throw failure;
            }
        }

        // The stream is read here, so that the reading is under the slice's timeout as well as in its slot.
        @Override
        @Nullable
        Object slice(SliceInvoker method, @Nullable Object[] arguments) throws Throwable {
            List<@Nullable Object> elements = new ArrayList<>();
            try (Stream<?> stream = (Stream<?>) method.invoke(arguments)) {
                if (stream == null) {
                    return null;
                }
                stream.forEachOrdered(elements::add);
            } catch (Throwable failure) {
                throw PartialFailure.after(elements, failure);
            }
            return elements;
        }
    },

    FUTURE(Completion.STAGE, false) {
        @Override
        ResolvableType valueIn(ResolvableType returned) {
            return returned.getGeneric(0);
        }

        @Override
        CompletableFuture<?> call(Engine engine, SplitCall call) {
            Job job = call.job();
            return engine.start(job, engine.originOf(job));
        }
    },

    MONO(Completion.SUBSCRIPTION, false) {
        @Override
        ResolvableType valueIn(ResolvableType returned) {
            return returned.getGeneric(0);
        }

        @Override
        Object call(Engine engine, SplitCall call) {
            return ReactiveCalls.mono(engine, call::job);
        }
    },

    FLUX(Completion.SUBSCRIPTION, true) {
        @Override
        Object call(Engine engine, SplitCall call) {
            return ReactiveCalls.flux(engine, call.job());
        }
    },

    /** Inside a Spring proxy, the result of a suspend function is a {@code Mono}, which the proxy awaits. */
    SUSPEND(Completion.SUBSCRIPTION, false) {
        @Override
        Object call(Engine engine, SplitCall call) {
            return CoroutineCalls.mono(engine, call::job, call.arguments(), call.trackChanges());
        }

        @Override
        Object slice(SliceInvoker method, @Nullable Object[] arguments) {
            return suspendingInvocation(method, arguments.clone());
        }
    },

    /** Inside a Spring proxy, the {@code Flow} of a suspend function is a {@code Flux}. */
    SUSPEND_FLOW(Completion.SUBSCRIPTION, true) {
        @Override
        Object call(Engine engine, SplitCall call) {
            return CoroutineCalls.flux(engine, call.job(), call.arguments());
        }

        @Override
        Object slice(SliceInvoker method, @Nullable Object[] arguments) {
            return suspendingInvocation(method, arguments.clone());
        }
    },

    FLOW(Completion.SUBSCRIPTION, true) {
        @Override
        Object call(Engine engine, SplitCall call) {
            return CoroutineCalls.flow(engine, call.job());
        }

        @Override
        Object slice(SliceInvoker method, @Nullable Object[] arguments) {
            @Nullable Object[] own = arguments.clone();
            return (Job.Body) continuation -> method.invoke(own);
        }
    };

    /** Spring's proxies need it for suspend functions too. */
    static final String COROUTINE_BRIDGE = "kotlinx.coroutines.reactor.MonoKt";

    private final Completion completion;
    private final boolean isStreaming;

    ResultAdapter(Completion completion, boolean isStreaming) {
        this.completion = completion;
        this.isStreaming = isStreaming;
    }

    /** Types are known by name, as their libraries are optional. With a merger, a {@code Stream} is a plain value. */
    static ResultAdapter of(Method method, Class<?> targetClass, boolean hasMerger) {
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
                || !ClassUtils.isPresent(COROUTINE_BRIDGE, ResultAdapter.class.getClassLoader())) {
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

    /** Puts the call off until its coroutine has started, and has a continuation to give as the last argument. */
    private static Job.Body suspendingInvocation(SliceInvoker method, @Nullable Object[] arguments) {
        return continuation -> {
            arguments[arguments.length - 1] = continuation;
            return method.invoke(arguments);
        };
    }

    Completion completion() {
        return completion;
    }

    ResultShape shapeOf(Method method, Class<?> targetClass) {
        return new ResultShape(valueIn(ResolvableType.forMethodReturnType(method, targetClass)), isStreaming);
    }

    /** Returns the type that is combined. */
    ResolvableType valueIn(ResolvableType returned) {
        return returned;
    }

    /** Runs the call, or arranges for it to run, and returns what the method is to. */
    abstract @Nullable Object call(Engine engine, SplitCall call) throws Throwable;

    /** Calls the method for one slice. The array is filled again for the next. */
    @Nullable
    Object slice(SliceInvoker method, @Nullable Object[] arguments) throws Throwable {
        return method.invoke(arguments);
    }
}
