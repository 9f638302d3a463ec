package dev.fanout.testing;

import java.io.File;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Runs a class of the tests in another class loader. */
public final class Isolation {

    private Isolation() {}

    /** Returns the library, the tests, and those of the other jars whose file names pass. */
    public static URL[] classPath(Predicate<String> jars) {
        return Stream.of(Jvms.CLASS_PATH.split(File.pathSeparator, -1))
                .filter(entry -> !entry.isEmpty())
                .map(File::new)
                .filter(file -> file.isDirectory() || file.getName().startsWith("fanout-") || jars.test(file.getName()))
                .map(Isolation::urlOf)
                .toArray(URL[]::new);
    }

    private static URL urlOf(File file) {
        try {
            return file.toURI().toURL();
        } catch (MalformedURLException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }

    /** {@code T} is an interface of the JDK, as no other type is shared with the loader. */
    @SuppressWarnings("unchecked")
    public static <T, R> R run(ClassLoader loader, Class<? extends T> program, Function<T, R> use)
            throws ReflectiveOperationException {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            return use.apply(
                    (T) loader.loadClass(program.getName()).getConstructor().newInstance());
        } finally {
            thread.setContextClassLoader(own);
        }
    }
}
