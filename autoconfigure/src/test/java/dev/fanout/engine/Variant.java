package dev.fanout.engine;

import dev.fanout.internal.job.Unchecked;
import dev.fanout.testing.App;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.springframework.context.ConfigurableApplicationContext;

/** One way in to the engine. Variants with the same proxies and threads share an application. */
record Variant(String annotation, boolean future, boolean classProxy, boolean virtual) {

    private static final Map<Map<String, Object>, App> APPS = new HashMap<>();

    static List<Variant> all() {
        List<Variant> all = new ArrayList<>();
        for (boolean virtual : List.of(false, true)) {
            for (boolean classProxy : List.of(false, true)) {
                for (String annotation : List.of("series", "parallel", "limited")) {
                    all.add(new Variant(annotation, false, classProxy, virtual));
                    all.add(new Variant(annotation, true, classProxy, virtual));
                }
            }
        }
        return all;
    }

    static synchronized void closeApps() {
        APPS.values().forEach(App::close);
        APPS.clear();
    }

    private static synchronized ConfigurableApplicationContext appWith(Map<String, Object> properties) {
        return APPS.computeIfAbsent(properties, key -> new App(key, Work.Bean.class))
                .context();
    }

    ConfigurableApplicationContext app() {
        return appWith(Map.of("spring.aop.proxy-target-class", classProxy, "spring.threads.virtual.enabled", virtual));
    }

    boolean isSeries() {
        return annotation.equals("series");
    }

    boolean isLimited() {
        return annotation.equals("limited");
    }

    /** Returns how many of that many slices are in flight at once. */
    int width(int slices) {
        return isSeries() ? 1 : isLimited() ? Math.min(2, slices) : slices;
    }

    /** Calls the method with that setting, and waits for its outcome in either kind. */
    @SuppressWarnings("unchecked")
    List<Integer> call(String setting, List<Integer> items, Work.Step step) throws Exception {
        Object result = invoke(setting, items, step);
        try {
            return (List<Integer>) (future ? ((CompletableFuture<?>) result).get() : result);
        } catch (ExecutionException failed) {
            throw Unchecked.rethrow(failed.getCause());
        }
    }

    Object invoke(String setting, List<Integer> items, Work.Step step) throws Exception {
        Method method =
                Work.class.getMethod(annotation + setting + (future ? "Later" : ""), List.class, Work.Step.class);
        try {
            return method.invoke(app().getBean(Work.class), items, step);
        } catch (InvocationTargetException thrown) {
            throw Unchecked.rethrow(thrown.getCause());
        }
    }
}
