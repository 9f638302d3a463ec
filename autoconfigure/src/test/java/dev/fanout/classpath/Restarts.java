package dev.fanout.classpath;

import dev.fanout.testing.Isolation;
import java.lang.ref.WeakReference;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Restarts an application fifty times as DevTools does, and prints how many of its class loaders cannot be collected. */
public final class Restarts {

    private Restarts() {}

    public static void main(String[] arguments) throws Exception {
        LoggingSystem.get(Restarts.class.getClassLoader()).setLogLevel(null, LogLevel.WARN);
        useSpringsOwnConstantsFirst();
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int restart = 0; restart < 50; restart++) {
            // Every tenth time the library is reloaded with the application, as in a servlet container.
            loaders.add(runOnce(restart % 10 == 9 ? "dev.fanout." : SmallApplication.class.getName()));
        }
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
        while (!loaders.isEmpty() && System.nanoTime() - deadline < 0) {
            System.gc();
            loaders.removeIf(loader -> loader.get() == null);
        }
        System.out.println("Class loaders left: " + loaders.size());
    }

    /** These two keep the class loader of whoever uses them first, with or without the starter. */
    private static void useSpringsOwnConstantsFirst() throws ClassNotFoundException {
        Class.forName("org.springframework.cglib.core.ClassNameReader");
        new Binder(new MapConfigurationPropertySource(Map.of("number", "1"))).bind("number", int.class);
    }

    private static WeakReference<ClassLoader> runOnce(String reloaded) throws Exception {
        try (URLClassLoader loader = new Reloading(reloaded)) {
            Isolation.<Function<Boolean, List<String>>, List<String>>run(
                    loader, SmallApplication.class, application -> application.apply(false));
            return new WeakReference<>(loader);
        }
    }

    private static final class Reloading extends URLClassLoader {

        private final String prefix;

        Reloading(String prefix) {
            super(Isolation.classPath(jar -> false), Restarts.class.getClassLoader());
            this.prefix = prefix;
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith(prefix)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }
}
