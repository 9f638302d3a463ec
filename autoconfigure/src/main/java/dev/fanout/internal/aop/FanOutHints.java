package dev.fanout.internal.aop;

import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** Tells a native image what is reached by reflection: Spring's internals, and the application's mergers and keys. */
final class FanOutHints implements BeanFactoryInitializationAotProcessor {

    private static final List<String> READ_FOR_REPOSITORIES = List.of(
            "org.springframework.data.repository.query.RepositoryQuery",
            "org.springframework.data.repository.query.QueryMethod",
            "org.springframework.data.repository.query.parser.Part",
            "org.springframework.data.mapping.PropertyPath",
            "org.springframework.data.core.PropertyPath",
            "org.springframework.data.core.SimplePropertyPath");

    @Override
    public @Nullable BeanFactoryInitializationAotContribution processAheadOfTime(
            ConfigurableListableBeanFactory beans) {
        MethodPlans plans = beans.getBeanProvider(MethodPlans.class).getIfAvailable();
        if (plans == null) {
            return null;
        }
        return (generation, code) -> {
            RuntimeHints hints = generation.getRuntimeHints();
            SpringInternals.fields().forEach(hints.reflection()::registerField);
            hints.reflection().registerTypeIfPresent(beans.getBeanClassLoader(), ResultAdapter.COROUTINE_BRIDGE);
            for (String name : READ_FOR_REPOSITORIES) {
                hints.reflection()
                        .registerTypeIfPresent(beans.getBeanClassLoader(), name, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
            hints.reflection()
                    .registerTypeIfPresent(
                            beans.getBeanClassLoader(),
                            RepositoryQuery.EXECUTOR,
                            executor -> executor.withField("queries").withField("namedQueries"));
            for (String name : beans.getBeanDefinitionNames()) {
                Class<?> type = StartUpCheck.predictedTypeOf(beans, name);
                if (type != null) {
                    plans.finder().methodsOf(type).all().forEach(method -> register(method, name, hints));
                }
            }
        };
    }

    private static void register(FanOutMethod method, String beanName, RuntimeHints hints) {
        Declaration declaration;
        try {
            declaration = method.declaration();
        } catch (Misuse misuse) {
            throw method.refusal(misuse, beanName);
        }
        for (Class<?> type : MethodFinder.hierarchyOf(method.owner())) {
            for (Method declared : type.getDeclaredMethods()) {
                if (declared.getName().equals(method.method().getName())) {
                    hints.reflection().registerMethod(declared, ExecutableMode.INVOKE);
                }
            }
        }
        if (declaration.merger() != null) {
            hints.reflection().registerType(declaration.merger(), MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
        }
        for (int i = 0; i < method.method().getParameterCount(); i++) {
            ResolvableType parameter = ResolvableType.forMethodParameter(method.method(), i, method.owner());
            registerContainer(parameter, hints);
            if (!declaration.key().isEmpty() || !declaration.weight().isEmpty()) {
                ResolvableType[] items = parameter.isArray()
                        ? new ResolvableType[] {parameter.getComponentType()}
                        : parameter.getGenerics();
                for (ResolvableType item : items) {
                    new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), item.toClass());
                    hints.reflection().registerType(item.toClass(), MemberCategory.INVOKE_PUBLIC_METHODS);
                }
            }
        }
        ResultAdapter adapter = ResultAdapter.of(method.method(), method.owner(), false);
        registerContainer(adapter.shapeOf(method.method(), method.owner()).value(), hints);
    }

    /** Arrays and concrete collections are made by reflection, for slices and for combined results. */
    private static void registerContainer(ResolvableType declared, RuntimeHints hints) {
        Class<?> type = declared.toClass();
        if (type.isArray()) {
            hints.reflection().registerType(type);
        } else if (!type.isInterface()
                && (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type))) {
            hints.reflection().registerType(type, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
        }
    }
}
