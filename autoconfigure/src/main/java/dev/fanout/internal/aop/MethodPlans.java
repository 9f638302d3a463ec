package dev.fanout.internal.aop;

import dev.fanout.internal.limit.Limiters;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Keeps the plan of each method that fans out. */
public final class MethodPlans {

    private final MethodFinder finder;
    private final Planner planner;
    private final Map<FanOutMethod, List<Object>> repositoryLayers = new ConcurrentHashMap<>();

    public MethodPlans(
            List<PointcutRule> rules,
            ConfigurableListableBeanFactory beans,
            UnaryOperator<String> placeholders,
            Supplier<Limiters> limiters) {
        this.finder = new MethodFinder(rules);
        this.planner = new Planner(beans, placeholders, limiters);
    }

    public List<MethodPlan> all() {
        return finder.found().flatMap(method -> Stream.ofNullable(method.plan)).toList();
    }

    MethodFinder finder() {
        return finder;
    }

    /**
     * Notes a bean that has the method. A repository's proxies are kept, as only they know which query the method runs.
     */
    void beanCreated(FanOutMethod method, String name, Object bean) {
        method.beanName = name;
        if (MethodFinder.isRepository(method.owner())) {
            repositoryLayers.put(method, ProxyLayers.of(bean));
        }
    }

    /** Takes no lock: planning can create a merger bean, which can call a method that fans out. */
    MethodPlan planOf(FanOutMethod method) {
        MethodPlan plan = method.plan;
        if (plan == null) {
            RepositoryQuery query = MethodFinder.isRepository(method.owner())
                    ? new RepositoryQuery(
                            method.method(), method.owner(), repositoryLayers.getOrDefault(method, List.of()))
                    : null;
            plan = planner.plan(method.declaration(), method.method(), method.owner(), method.name(), query);
            method.plan = plan;
        }
        return plan;
    }
}
