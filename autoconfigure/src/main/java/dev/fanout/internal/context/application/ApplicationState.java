package dev.fanout.internal.context.application;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.context.ContextCapture;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.Field;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;

/**
 * The thread-bound state that is the application's own. It sees each bean before anything has wrapped it, and creates
 * none, so lazy beans stay lazy.
 */
public final class ApplicationState
        implements ContextCapture.Application, BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private final List<String> ignore;
    private final Holders holders;
    private final Treatments treatments;

    @GuardedBy("this")
    private final IdentityHashMap<Object, TenantSource> sourcesByBean = new IdentityHashMap<>();

    private volatile List<TenantSource> sources = List.of();

    public ApplicationState(
            ConfigurableListableBeanFactory beans,
            Environment environment,
            List<String> packages,
            List<String> ignore,
            List<String> carry) {
        ApplicationPackages own = ApplicationPackages.of(beans, environment, packages);
        this.beans = beans;
        this.ignore = ignore;
        this.holders = new Holders(own, ignore, carry, beans.getBeanClassLoader());
        this.treatments = new Treatments(own);
        BeanFactory level = beans;
        while (level instanceof ConfigurableListableBeanFactory factory) {
            for (String name : factory.getSingletonNames()) {
                Object existing = factory.getSingleton(name);
                if (existing != null) {
                    Object bean = Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(existing), existing);
                    holders.addThoseOf(bean);
                    addTenantSourcesOf(
                            bean instanceof FactoryBean && isSessionFactory(factory, name)
                                    ? factory.getBean(name)
                                    : bean);
                }
            }
            level = factory.getParentBeanFactory();
        }
    }

    private static boolean isSessionFactory(BeanFactory factory, String name) {
        return Library.JPA.isPresent() && factory.isTypeMatch(name, EntityManagerFactory.class);
    }

    @Override
    public CallContext around(CallContext inner, boolean mayCarryMore, boolean blocking) {
        Holders.Known statics = holders.statics();
        Field unreadable = statics.unreadable();
        if (unreadable == null
                && statics.holders().isEmpty()
                && holders.ofBeans().isEmpty()
                && sources.isEmpty()) {
            return inner;
        }
        CapturedState state = new CapturedState(
                inner, mayCarryMore, blocking, unreadable == null ? null : notYetReadable(unreadable));
        for (Holder holder : statics.holders()) {
            state.capture(holder, treatments);
        }
        for (Holder holder : holders.ofBeans()) {
            state.capture(holder, treatments);
        }
        for (TenantSource source : sources) {
            state.capture(source);
        }
        return state;
    }

    private static CallerBound notYetReadable(Field field) {
        return new CallerBound(
                CallerBound.Kind.CONTEXT,
                "was called during the start-up, when reading " + Holder.nameOf(field)
                        + " might initialise its class too early",
                "Make the call from an ApplicationRunner, or list that field in fanout.context.carry or fanout.context.ignore.");
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (isSingleton(name)) {
            holders.addThoseOf(bean);
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (isSingleton(name)) {
            addTenantSourcesOf(bean);
        }
        return bean;
    }

    private boolean isSingleton(String name) {
        return beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name).isSingleton();
    }

    private synchronized void addTenantSourcesOf(Object bean) {
        if (Library.SPRING_JDBC.isPresent()) {
            RoutingDataSources.collect(bean, ignore, sourcesByBean);
        }
        if (Library.HIBERNATE.isPresent() && Library.JPA.isPresent()) {
            HibernateTenants.collect(bean, sourcesByBean);
        }
        if (sourcesByBean.size() != sources.size()) {
            sources = List.copyOf(sourcesByBean.values());
        }
    }

    @Override
    public void afterSingletonsInstantiated() {
        holders.started();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** A native image has only the class files that it is told to keep, so the same search finds just these. */
    public void registerHints(RuntimeHints hints) {
        for (Field field : holders.staticFields()) {
            hints.reflection().registerField(field);
            hints.resources().registerType(field.getDeclaringClass());
        }
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getType(name, false);
            if (type != null) {
                holders.fieldsOf(type).forEach(hints.reflection()::registerField);
            }
        }
        if (Library.SPRING_JDBC.isPresent()) {
            hints.reflection().registerMethod(RoutingDataSources.KEY, ExecutableMode.INVOKE);
        }
    }
}
