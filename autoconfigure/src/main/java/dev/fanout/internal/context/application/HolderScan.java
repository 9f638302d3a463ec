package dev.fanout.internal.context.application;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** Finds the classes with a static thread-local or scoped value by reading class files, so that none is loaded or initialised. */
final class HolderScan extends ClassVisitor {

    private final Map<String, String> superclasses = new HashMap<>();
    private final Map<String, Set<String>> staticFieldTypes = new TreeMap<>();
    private String visited = "";

    private HolderScan() {
        super(SpringAsmInfo.ASM_VERSION);
    }

    static List<String> classesIn(ApplicationPackages packages, @Nullable ClassLoader loader) {
        HolderScan scan = new HolderScan();
        PathMatchingResourcePatternResolver resolver = new PathMatchingResourcePatternResolver(loader);
        try {
            for (String root : packages.roots()) {
                for (Resource file : resolver.getResources("classpath*:" + root.replace('.', '/') + "**/*.class")) {
                    scan.read(file);
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(
                    "The application's classes could not be searched for thread-locals", failure);
        }
        return scan.staticFieldTypes.entrySet().stream()
                .filter(type -> type.getValue().stream().anyMatch(scan::isHolder))
                .map(type -> type.getKey().replace('/', '.'))
                .filter(packages::contains)
                .toList();
    }

    private void read(Resource file) throws IOException {
        try {
            new ClassReader(file.getContentAsByteArray()).accept(this, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
        } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
            // The JVM could not load it either.
        }
    }

    /** The JDK's and libraries' subclasses are known by their names. */
    private boolean isHolder(@Nullable String type) {
        return type != null
                && (type.endsWith("ThreadLocal")
                        || type.equals("java/lang/ScopedValue")
                        || isHolder(superclasses.get(type)));
    }

    @Override
    public void visit(int version, int access, String name, String signature, String superName, String[] interfaces) {
        visited = name;
        superclasses.put(name, superName);
    }

    @Override
    public @Nullable FieldVisitor visitField(int access, String name, String type, String signature, Object value) {
        if (Modifier.isStatic(access) && type.startsWith("L")) {
            staticFieldTypes.computeIfAbsent(visited, key -> new HashSet<>()).add(type.substring(1, type.length() - 1));
        }
        return null;
    }
}
