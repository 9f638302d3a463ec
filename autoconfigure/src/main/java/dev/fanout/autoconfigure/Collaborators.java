package dev.fanout.autoconfigure;

import dev.fanout.internal.context.BeanLookup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * The application's beans that take part in every call, such as listeners and task decorators.
 *
 * <p>They cannot be injected, as they may depend on the engine, or on a bean that fans out while it is being created.
 * So until all singletons exist, each call uses those that can be had without a circular reference. Only the thread
 * that starts the context creates any: a worker would wait for a lock that its own caller holds.
 */
final class Collaborators implements BeanLookup, BeanFactoryPostProcessor, SmartInitializingSingleton {

    private record Ranked<T>(T bean, int order) {}

    private final List<Cached<?>> toFill = new CopyOnWriteArrayList<>();
    private volatile @Nullable ConfigurableListableBeanFactory factory;
    private volatile @Nullable Thread startUpThread;

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        this.factory = beans;
        this.startUpThread = Thread.currentThread();
    }

    @Override
    public void afterSingletonsInstantiated() {
        toFill.forEach(Cached::fill);
        toFill.clear();
        startUpThread = null;
    }

    /** Returns what {@code lookUp} gives: anew each time during the start-up, and from then on the same. */
    <T> Supplier<T> cachedAfterStartUp(Supplier<T> lookUp) {
        Cached<T> cached = new Cached<>(lookUp);
        if (startUpThread == null) {
            cached.fill();
        } else {
            toFill.add(cached);
        }
        return cached;
    }

    @Override
    public <T> List<T> all(Class<T> type) {
        ConfigurableListableBeanFactory beans = Objects.requireNonNull(factory);
        List<Ranked<T>> found = new ArrayList<>();
        for (String name : BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)) {
            if (isCandidate(beans, name) && isAvailable(beans, name)) {
                try {
                    // Not getBean(name, type), which throws if the factory method returned null.
                    Object bean = beans.getBean(name);
                    if (type.isInstance(bean)) {
                        found.add(new Ranked<>(type.cast(bean), orderOf(beans, name, bean)));
                    }
                } catch (BeanCreationException failure) {
                    if (!failure.contains(BeanCurrentlyInCreationException.class)) {
                        throw failure;
                    }
                }
            }
        }
        found.sort(Comparator.comparingInt(Ranked::order));
        return found.stream().map(Ranked::bean).toList();
    }

    /** As for injection by type, which is how Boot finds the decorators of its own executors. */
    private static boolean isCandidate(ConfigurableListableBeanFactory beans, String name) {
        return !beans.containsBeanDefinition(name)
                || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
                || (definition.isAutowireCandidate() && definition.isDefaultCandidate());
    }

    private boolean isAvailable(ConfigurableListableBeanFactory beans, String name) {
        Thread starting = startUpThread;
        boolean mayCreate = starting == null || starting == Thread.currentThread();
        boolean exists = beans.containsSingleton(name) || !beans.containsLocalBean(name);
        return (mayCreate || exists) && !beans.isCurrentlyInCreation(name);
    }

    private static int orderOf(ConfigurableListableBeanFactory beans, String name, Object bean) {
        if (bean instanceof Ordered ordered) {
            return ordered.getOrder();
        }
        Order order = beans.findAnnotationOnBean(name, Order.class, false);
        return order == null ? Ordered.LOWEST_PRECEDENCE : order.value();
    }

    private static final class Cached<T> implements Supplier<T> {

        private final Supplier<T> lookUp;
        private volatile @Nullable T value;

        Cached(Supplier<T> lookUp) {
            this.lookUp = lookUp;
        }

        void fill() {
            value = lookUp.get();
        }

        @Override
        public T get() {
            T cached = value;
            return cached != null ? cached : lookUp.get();
        }
    }
}
