package dev.fanout.internal.aop;

import dev.fanout.Merger;
import dev.fanout.internal.shape.Joiners;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.shape.Types;
import java.lang.reflect.Method;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Finds a method's {@link Merger}: the one that it names, or else the one bean that merges its result type. */
final class Mergers {

    private final ConfigurableListableBeanFactory beans;

    Mergers(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    Merger<?> named(Class<?> type) {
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

    Merger<?> beanFor(ResolvableType value, Method method, Splitter splitter) {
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
}
