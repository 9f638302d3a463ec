package dev.fanout.internal.aop;

import dev.fanout.Merger;
import dev.fanout.internal.engine.CallName;
import dev.fanout.internal.engine.CallSpec;
import dev.fanout.internal.engine.Mode;
import dev.fanout.internal.limit.Gate;
import dev.fanout.internal.limit.Gates;
import dev.fanout.internal.shape.Joiners;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.shape.Types;
import dev.fanout.internal.slice.Joiner;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Turns a declaration and a signature into a plan, or finds the {@link Misuse}. */
public final class Planner {

    private final ConfigurableListableBeanFactory beans;
    private final UnaryOperator<String> placeholders;
    private final Supplier<Gates> gates;

    public Planner(ConfigurableListableBeanFactory beans, UnaryOperator<String> placeholders, Supplier<Gates> gates) {
        this.beans = beans;
        this.placeholders = placeholders;
        this.gates = gates;
    }

    MethodPlan plan(Declaration declaration, Method method, Class<?> targetClass, CallName name) {
        checkInterceptable(method, targetClass);
        Splitter splitter = Splitter.of(method, targetClass);
        ResultShape result = ResultShape.of(method, targetClass, declaration.merger() != null);
        int batchSize = positive("batch size", declaration.batchSize());
        CallSpec spec = new CallSpec(
                declaration.mode(),
                declaration.mode() == Mode.LIMITED ? positive("limit", declaration.limit()) : 1,
                declaration.onFailure(),
                duration("timeout", declaration.timeout()),
                duration("sliceTimeout", declaration.sliceTimeout()),
                declaration.transaction(),
                gate(declaration.sharedLimit()),
                KeyExpression.parse(key(declaration.key()), declaration.perKey(), batchSize),
                null);
        MethodParameter previous = splitter.previous();
        if (previous != null) {
            checkPrevious(previous, declaration, result);
        }
        boolean unitesMaps = previous == null && declaration.merger() == null && result.isMap();
        Splitter.Repeats repeats = unitesMaps ? Splitter.Repeats.GROUP : Splitter.Repeats.KEEP;
        if (isRepository(targetClass) && RepositoryQuery.isQuery(method, targetClass)) {
            boolean merges = previous != null || declaration.merger() != null || Joiners.builtIn(result, name) == null;
            RepositoryQuery.check(method, targetClass, splitter.positions(), merges);
            repeats = Splitter.Repeats.DROP;
        }
        return new MethodPlan(
                name,
                spec,
                batchSize,
                splitter,
                repeats,
                result,
                previous == null ? joiner(declaration.merger(), result, name, method, splitter) : null,
                ReflectionUtils.declaresException(method, InterruptedException.class));
    }

    /** By name, as Spring Data is optional. */
    static boolean isRepository(Class<?> type) {
        return type.isInterface()
                && MethodFinder.hierarchyOf(type).stream()
                        .anyMatch(each -> each.getName().equals("org.springframework.data.repository.Repository")
                                || MergedAnnotations.from(each)
                                        .isPresent("org.springframework.data.repository.RepositoryDefinition"));
    }

    private static void checkInterceptable(Method method, Class<?> targetClass) {
        for (int modifier : new int[] {Modifier.PRIVATE, Modifier.STATIC, Modifier.FINAL}) {
            if ((method.getModifiers() & modifier) != 0) {
                String word = Modifier.toString(modifier);
                throw new Misuse(
                        "it is " + word + ", so no proxy can intercept it",
                        "remove '" + word + "', or use the FanOut bean inside the method");
            }
        }
        if ((method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
                && !method.getDeclaringClass().getPackageName().equals(targetClass.getPackageName())) {
            throw new Misuse(
                    "it is package-private in another package than the bean's class, so no proxy can intercept it",
                    "make it public or protected");
        }
        Class<?>[] parameters = method.getParameterTypes();
        if (parameters.length > 0
                && parameters[parameters.length - 1].getName().equals("kotlin.coroutines.Continuation")) {
            throw new Misuse(
                    "it is a Kotlin suspend function",
                    "return a Mono, a Flux or a CompletableFuture from a plain function");
        }
    }

    private static void checkPrevious(MethodParameter previous, Declaration declaration, ResultShape result) {
        if (declaration.mode() != Mode.SERIES) {
            throw new Misuse("it has a @Previous parameter, so its slices cannot overlap", "use @Series");
        }
        if (declaration.merger() != null) {
            throw new Misuse(
                    "it has a @Previous parameter, so it returns the last result and merges nothing",
                    "remove the merger");
        }
        Class<?> value = ClassUtils.resolvePrimitiveIfNecessary(result.value().toClass());
        ResolvableType taken = Types.withErasedComponent(ResolvableType.forMethodParameter(previous));
        boolean fits = ClassUtils.resolvePrimitiveIfNecessary(taken.toClass()) == value
                && (!taken.hasGenerics() || taken.isAssignableFrom(result.value()) || taken.hasUnresolvableGenerics());
        if (!fits || result.isVoid() || result.arrival().isStreaming()) {
            throw new Misuse(
                    "its @Previous parameter has the type " + Types.shortName(taken) + ", but its result is "
                            + Types.shortName(result.value()),
                    "give both the same type, which is not a Stream or a Flux");
        }
    }

    private Joiner joiner(
            @Nullable Class<?> mergerType, ResultShape result, CallName name, Method method, Splitter splitter) {
        if (mergerType != null) {
            return Joiners.merging(result, namedMerger(mergerType), name);
        }
        Joiner builtIn = Joiners.builtIn(result, name);
        return builtIn != null
                ? builtIn
                : Joiners.merging(result, mergerBeanFor(result.value(), method, splitter), name);
    }

    private Merger<?> namedMerger(Class<?> type) {
        if (!Merger.class.isAssignableFrom(type)) {
            throw new Misuse(
                    "its merger " + type.getSimpleName() + " is not a Merger",
                    "name a class that implements dev.fanout.Merger");
        }
        try {
            Object bean = beans.getBeanProvider(type).getIfAvailable();
            return (Merger<?>) (bean != null ? bean : BeanUtils.instantiateClass(type));
        } catch (BeansException failure) {
            throw new Misuse(
                    "its merger " + type.getSimpleName() + " could not be created (" + failure.getMessage() + ")",
                    "declare exactly one bean of that type, or give the class a no-argument constructor");
        }
    }

    private Merger<?> mergerBeanFor(ResolvableType value, Method method, Splitter splitter) {
        Class<?> type = value.toClass();
        ResolvableType boxed =
                type.isPrimitive() ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(type)) : value;
        ResolvableType wanted = ResolvableType.forClassWithGenerics(Merger.class, boxed);
        String[] names = type == Object.class ? new String[0] : beans.getBeanNamesForType(wanted);
        Object merger = names.length == 0 ? null : beans.getBeanProvider(wanted).getIfUnique();
        if (merger != null) {
            return (Merger<?>) merger;
        }
        String shown = Types.shortName(value);
        if (names.length > 1) {
            throw new Misuse(
                    "several beans can merge its " + shown + " values: " + String.join(", ", names),
                    "name one with merger = ...");
        }
        String split = IntStream.of(splitter.positions())
                .mapToObj(position -> "'" + method.getParameters()[position].getName() + "'")
                .collect(Collectors.joining(" and "));
        throw new Misuse(
                "it is called once per slice of " + split + ", and several " + shown
                        + " values cannot be joined into one",
                "return " + Joiners.joinableFormOf(boxed) + ", or name a Merger with merger = "
                        + (boxed.toClass() == Integer.class || boxed.toClass() == Long.class
                                ? "Merger.Sum.class"
                                : "..."));
    }

    private int positive(String what, String written) {
        String text = resolve(written).trim();
        try {
            int value = Integer.parseInt(text);
            if (value >= 1) {
                return value;
            }
        } catch (NumberFormatException notANumber) {
            // Has the same fix as a number out of range.
        }
        throw new Misuse("its " + what + " is '" + text + "'", "set the " + what + " to a whole number of at least 1");
    }

    private @Nullable Duration duration(String attribute, String written) {
        String text = resolve(written).trim();
        if (text.isEmpty()) {
            return null;
        }
        try {
            Duration value = DurationStyle.detectAndParse(text);
            if (value.compareTo(Duration.ZERO) > 0) {
                return value;
            }
        } catch (IllegalArgumentException malformed) {
            // Has the same fix as a duration out of range.
        }
        throw new Misuse("its " + attribute + " is '" + text + "'", "write a positive duration, such as 500ms or 2s");
    }

    private @Nullable Gate gate(String written) {
        String name = resolve(written);
        if (name.isEmpty()) {
            return null;
        }
        Set<String> known = gates.get().names();
        if (!known.contains(name)) {
            throw new Misuse(
                    "its sharedLimit '" + name + "' is not defined under fanout.limits",
                    "set fanout.limits." + name + ".concurrency or fanout.limits." + name + ".rate"
                            + (known.isEmpty() ? "" : ", or name one of " + known));
        }
        return gates.get().get(name);
    }

    /** A key that came to nothing would silently lose the order that it was meant to keep. */
    private String key(String written) {
        String text = resolve(written);
        if (text.isBlank() && !written.isEmpty()) {
            throw new Misuse(
                    "its key '" + written + "' is empty",
                    "quote the property's value, as # starts a comment in YAML: \"#item.accountId\"; or remove the key");
        }
        return text;
    }

    private String resolve(String text) {
        try {
            return placeholders.apply(text);
        } catch (IllegalArgumentException unresolved) {
            throw new Misuse(
                    "the placeholder in '" + text + "' cannot be resolved",
                    "set that property, or give a default: ${name:default}");
        }
    }
}
