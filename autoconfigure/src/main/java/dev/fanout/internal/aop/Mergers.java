package dev.fanout.internal.aop;

import dev.fanout.Merger;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.shape.Joiners;
import dev.fanout.internal.shape.Merging;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.shape.Types;
import dev.fanout.internal.slice.Joiner;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Decides how a method's results are combined: by the {@link Merger} that it names, as their type implies, by the one
 * bean that merges their type, or else, for a wrapper, as its content is.
 */
final class Mergers {

    private final ConfigurableListableBeanFactory beans;

    Mergers(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    record Choice(Joiner joiner, boolean merges, boolean unitesMaps) {}

    Choice choose(@Nullable Class<?> mergerType, ResultShape result, CallName name, Method method, Splitter splitter) {
        Choice choice = find(mergerType == null ? null : named(mergerType), result, name);
        if (choice != null) {
            return choice;
        }
        ResultShape content = result;
        String advice = "%s";
        for (; content.isWrapper(); content = content.content()) {
            advice = advice.formatted(content.value().toClass().getSimpleName() + "<%s>");
        }
        ResolvableType boxed = boxed(content.value());
        String form = Joiners.combinableFormOf(boxed);
        String split = IntStream.of(splitter.positions())
                .mapToObj(position -> "'" + method.getParameters()[position].getName() + "'")
                .collect(Collectors.joining(" and "));
        throw new Misuse(
                "it is called once per slice of " + split + ", and several " + Types.shortName(result.value())
                        + " values cannot be combined into one",
                "return " + (form.endsWith(">") ? advice.formatted(form) : form)
                        + (ClassUtils.isAssignable(
                                        method.getReturnType(), result.value().toClass())
                                ? ""
                                : " inside its " + method.getReturnType().getSimpleName())
                        + ", or name a Merger with merger = "
                        + (Merging.fits(content, Merger.Sum.class) ? "Merger.Sum.class" : "..."));
    }

    private @Nullable Choice find(@Nullable Merger<?> named, ResultShape result, CallName name) {
        Joiner builtIn = named == null ? Joiners.builtIn(result, name) : null;
        if (builtIn != null) {
            return new Choice(builtIn, false, result.isMap());
        }
        Merger<?> merger = named != null ? named : beanFor(result.value());
        if (merger != null && (!result.isWrapper() || Merging.fits(result, ClassUtils.getUserClass(merger)))) {
            return new Choice(Merging.with(result, merger, name), true, false);
        }
        Choice content = result.isWrapper() ? find(named, result.content(), name) : null;
        if (content == null) {
            return null;
        }
        Joiner wrapping = result.value().toClass() == Optional.class
                ? new WrapperJoiner.ForOptional(content.joiner())
                : WrapperJoiner.ForResponseEntity.of(content.joiner());
        return new Choice(wrapping, content.merges(), content.unitesMaps());
    }

    private Merger<?> named(Class<?> type) {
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

    private @Nullable Merger<?> beanFor(ResolvableType value) {
        ResolvableType wanted = ResolvableType.forClassWithGenerics(Merger.class, boxed(value));
        String[] names = value.toClass() == Object.class ? new String[0] : beans.getBeanNamesForType(wanted);
        Object merger = names.length == 0 ? null : beans.getBeanProvider(wanted).getIfUnique();
        if (merger == null && names.length > 1) {
            throw new Misuse(
                    "several beans can merge its " + Types.shortName(value) + " values: " + String.join(", ", names),
                    "name one with merger = ...");
        }
        return (Merger<?>) merger;
    }

    private static ResolvableType boxed(ResolvableType value) {
        Class<?> type = value.toClass();
        return type.isPrimitive() ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(type)) : value;
    }
}
