package dev.fanout.internal.aop;

import dev.fanout.internal.context.Library;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.shape.Entities;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.shape.Types;
import dev.fanout.internal.slice.Batching;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Turns a declaration and a signature into a plan, or finds the {@link Misuse}. */
final class Planner {

    private final SettingsResolver settings;
    private final Mergers mergers;

    Planner(ConfigurableListableBeanFactory beans, UnaryOperator<String> placeholders, Supplier<Limiters> limiters) {
        this.settings = new SettingsResolver(placeholders, limiters);
        this.mergers = new Mergers(beans);
    }

    MethodPlan plan(
            Declaration declaration,
            Method method,
            Class<?> targetClass,
            CallName name,
            @Nullable RepositoryQuery query) {
        checkInterceptable(method, targetClass);
        Splitter splitter = Splitter.of(method, targetClass, declaration.items());
        ResultAdapter adapter = ResultAdapter.of(method, targetClass, declaration.merger() != null);
        ResultShape result = adapter.shapeOf(method, targetClass);
        Batching batching = settings.batchingOf(declaration, splitter.itemType(), name);
        CallSettings resolved = settings.settingsOf(declaration, batching, splitter.itemType())
                .with(draft -> draft.returnsEntities = Library.JPA.isPresent() && Entities.occurIn(result.value()));
        MethodParameter previous = splitter.previous();
        if (previous != null) {
            checkPrevious(previous, declaration, result);
        }
        Mergers.Choice combining =
                previous == null ? mergers.choose(declaration.merger(), result, name, method, splitter) : null;
        boolean unitesMaps = combining != null && combining.unitesMaps();
        Splitter.Repeats repeats = unitesMaps ? Splitter.Repeats.GROUP : Splitter.Repeats.KEEP;
        if (query != null && query.check(splitter.positions(), combining == null || combining.merges())) {
            repeats = Splitter.Repeats.DROP;
        }
        return new MethodPlan(
                name,
                resolved,
                batching,
                settings.weightOf(declaration),
                declaration.merger(),
                splitter,
                repeats,
                adapter,
                combining == null ? null : combining.joiner(),
                ReflectionUtils.declaresException(method, InterruptedException.class));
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
        if (!fits || result.isVoid() || result.isStreaming()) {
            throw new Misuse(
                    "its @Previous parameter has the type " + Types.shortName(taken) + ", but its result is "
                            + Types.shortName(result.value()),
                    "give both the same type, which is not a Stream, a Flux or a Flow");
        }
    }
}
