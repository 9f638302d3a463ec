package dev.fanout.internal.context.application;

import dev.fanout.FanOut;
import dev.fanout.internal.shape.MisuseException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;

/**
 * The application's holders, less those that are to be ignored.
 *
 * <p>The search for static ones runs beside the start-up, on a thread of its own. Reading one initialises its class,
 * which may need the application, so that waits for the first call after the start-up. A call before then reads only
 * those that are safe to read, and stays on its caller's thread if there are others.
 */
final class Holders {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    /** @param unreadable the first static field that cannot be read yet */
    record Known(List<Holder> holders, @Nullable Field unreadable) {}

    private final ApplicationPackages packages;
    private final @Nullable ClassLoader loader;
    private final Set<Field> ignored;
    private final Set<Field> carried;
    private final CompletableFuture<List<String>> scan;
    private final List<Holder> ofBeans = new CopyOnWriteArrayList<>();
    private final Set<Field> initialised = ConcurrentHashMap.newKeySet();
    private volatile boolean started;
    private volatile @Nullable Known statics;

    Holders(ApplicationPackages packages, List<String> ignore, List<String> carry, @Nullable ClassLoader loader) {
        this.packages = packages;
        this.loader = loader;
        this.ignored = resolve("ignore", ignore);
        this.carried = resolve("carry", carry);
        this.scan = packages.roots().isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : CompletableFuture.supplyAsync(
                        () -> HolderScan.classesIn(packages, loader),
                        Thread.ofPlatform().name("FanoutScan").daemon().inheritInheritableThreadLocals(false)::start);
    }

    private Set<Field> resolve(String property, List<String> entries) {
        Set<Field> all = new LinkedHashSet<>();
        for (String entry : entries) {
            String[] parts = entry.split("#", 2);
            String problem = "fanout.context." + property + " lists '" + entry + "', ";
            String fix = "Write com.acme.Holder#FIELD, or com.acme.Holder for all of its thread-locals.";
            if (!ClassUtils.isPresent(parts[0], loader)) {
                throw new MisuseException(problem + "but there is no such class.", fix);
            }
            Class<?> type = ClassUtils.resolveClassName(parts[0], loader);
            List<Field> fields = Holder.fieldsOf(type).stream()
                    .filter(field -> parts.length == 1 || field.getName().equals(parts[1]))
                    .toList();
            if (fields.isEmpty()
                    && !(property.equals("ignore") && parts.length == 1 && DataSource.class.isAssignableFrom(type))) {
                throw new MisuseException(
                        problem + "but that class declares no such ThreadLocal or ScopedValue field.", fix);
            }
            all.addAll(fields);
        }
        return all;
    }

    void addThoseOf(Object singleton) {
        for (Field field : fieldsOf(singleton.getClass())) {
            if (Modifier.isStatic(field.getModifiers())) {
                initialised.add(field);
            } else {
                ofBeans.add(new Holder(field, singleton, carried.contains(field)));
            }
        }
    }

    /** Returns the fields that count, of a class and its superclasses. */
    List<Field> fieldsOf(Class<?> type) {
        Set<Field> fields = new LinkedHashSet<>();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            if (packages.contains(each.getName())) {
                fields.addAll(Holder.fieldsOf(each));
            }
        }
        for (Field field : carried) {
            if (field.getDeclaringClass().isAssignableFrom(type)) {
                fields.add(field);
            }
        }
        fields.removeAll(ignored);
        return List.copyOf(fields);
    }

    List<Field> staticFields() {
        return Stream.concat(scan.join().stream().flatMap(name -> declaredBy(name).stream()), carried.stream())
                .filter(field -> Modifier.isStatic(field.getModifiers()) && !ignored.contains(field))
                .distinct()
                .toList();
    }

    private List<Field> declaredBy(String className) {
        return ClassUtils.isPresent(className, loader)
                ? Holder.fieldsOf(ClassUtils.resolveClassName(className, loader))
                : List.of();
    }

    void started() {
        started = true;
    }

    List<Holder> ofBeans() {
        return ofBeans;
    }

    /** Takes no lock, as a static initialiser may itself fan out. Calls that race find the same. */
    Known statics() {
        Known known = statics;
        if (known != null) {
            return known;
        }
        boolean mayInitialise = started;
        List<Holder> holders = new ArrayList<>();
        Field unreadable = null;
        for (Field field : staticFields()) {
            boolean listed = carried.contains(field);
            if (mayInitialise
                    || listed
                    || initialised.contains(field)
                    || StaticInitialiser.isInert(field.getDeclaringClass())) {
                addIfUsable(new Holder(field, null, listed), holders);
            } else if (unreadable == null) {
                unreadable = field;
            }
        }
        known = new Known(holders, unreadable);
        if (unreadable == null) {
            statics = known;
        }
        return known;
    }

    private static void addIfUsable(Holder holder, List<Holder> holders) {
        try {
            var _ = holder.variable();
            holders.add(holder);
        } catch (LinkageError failure) {
            logger.warn(
                    "{} is not carried to slices, as its class could not be initialised. To keep Fanout from"
                            + " initialising it, list it in fanout.context.ignore.",
                    Holder.nameOf(holder.field()),
                    failure);
        }
    }
}
