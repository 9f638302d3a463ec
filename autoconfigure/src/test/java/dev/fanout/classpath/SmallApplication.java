package dev.fanout.classpath;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Starts, fans out in several ways and reports what the slices saw. It is run in a class loader of its own. */
public final class SmallApplication implements Function<Boolean, List<String>> {

    private static final List<Item> ITEMS = List.of(new Item(1), new Item(2));
    private static final Map<String, Object> PROPERTIES = Map.of(
            "spring.main.banner-mode", "off",
            "logging.level.root", "warn",
            "management.endpoints.web.exposure.include", "fanout",
            "fanout.limits.db.rate", "10000/s");

    @Override
    public List<String> apply(Boolean allOfBoot) {
        try (ConfigurableApplicationContext context = allOfBoot ? startWithBoot() : startAlone()) {
            MDC.put("request", "r1");
            LocaleContextHolder.setLocale(Locale.ITALIAN);
            Service service = context.getBean(Service.class);
            FanOut fanOut = context.getBean(FanOut.class);
            List<String> seen = new ArrayList<>(service.blocking(ITEMS));
            seen.addAll(service.future(ITEMS).join());
            seen.addAll(service.stream(ITEMS).toList());
            seen.add("total " + service.total(ITEMS).id());
            if (isPresent("org.springframework.security.core.Authentication")) {
                seen.add(Secured.call(fanOut));
            }
            if (isPresent("org.springframework.transaction.TransactionManager")) {
                seen.add(Transacted.call(fanOut));
            }
            return seen;
        } finally {
            MDC.clear();
            LocaleContextHolder.resetLocaleContext();
        }
    }

    private static ConfigurableApplicationContext startWithBoot() {
        return new SpringApplicationBuilder(Beans.class, AllOfBoot.class)
                .properties(PROPERTIES)
                .registerShutdownHook(false)
                .run();
    }

    /** Boot's own modules do not start without the libraries that they bring. */
    private static ConfigurableApplicationContext startAlone() {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", PROPERTIES));
        context.register(Beans.class, OnlyTheStarter.class);
        context.refresh();
        return context;
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, SmallApplication.class.getClassLoader());
    }

    @EnableAutoConfiguration
    static class AllOfBoot {}

    @Import(StarterImports.class)
    static class OnlyTheStarter {}

    static class StarterImports implements DeferredImportSelector {

        @Override
        public String[] selectImports(AnnotationMetadata importer) {
            return ImportCandidates.load(AutoConfiguration.class, getClass().getClassLoader()).getCandidates().stream()
                    .filter(name -> name.startsWith("dev.fanout.") || name.equals(AopAutoConfiguration.class.getName()))
                    .toArray(String[]::new);
        }
    }

    @Import(Service.class)
    static class Beans {

        @Bean
        TaskDecorator decorator() {
            return task -> task;
        }

        @Bean
        FanOutListener listener() {
            return new FanOutListener() {};
        }
    }

    public record Item(int id) {}

    public static class Adding implements Merger<Item> {

        @Override
        public Item merge(Item earlier, Item later) {
            return new Item(earlier.id() + later.id());
        }
    }

    static class Service {

        @Limited(value = 2, sharedLimit = "db", key = "#item.id()", timeout = "1h")
        List<String> blocking(List<Item> items) {
            return look();
        }

        private static List<String> look() {
            boolean onWorker = Thread.currentThread().getName().startsWith("fanout-");
            return List.of(MDC.get("request") + " " + LocaleContextHolder.getLocale() + " " + onWorker);
        }

        @Parallel
        CompletableFuture<List<String>> future(List<Item> items) {
            return CompletableFuture.completedFuture(look());
        }

        @Parallel
        Stream<String> stream(List<Item> items) {
            return look().stream();
        }

        @Parallel(merger = Adding.class)
        Item total(List<Item> items) {
            return items.get(0);
        }
    }

    private static final class Secured {

        static String call(FanOut fanOut) {
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
            try {
                return fanOut.parallel()
                        .map(
                                ITEMS,
                                item -> SecurityContextHolder.getContext()
                                        .getAuthentication()
                                        .getName())
                        .get(0);
            } finally {
                SecurityContextHolder.clearContext();
            }
        }
    }

    private static final class Transacted {

        static String call(FanOut fanOut) {
            TransactionSynchronizationManager.bindResource("resource", new ResourceHolderSupport() {});
            try {
                Thread caller = Thread.currentThread();
                return fanOut.limited(1)
                        .map(ITEMS, item -> Thread.currentThread() == caller ? "joined" : "detached")
                        .get(0);
            } finally {
                TransactionSynchronizationManager.unbindResource("resource");
            }
        }
    }
}
