package dev.fanout.internal.aop;

import dev.fanout.FanOut;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/** Reads a bean's class files for calls of its fan-out methods on {@code this}, which bypass the proxy. */
final class SelfCalls {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    /** The fan-out methods, by the name and descriptor of every declaration: a superclass calls the one it knows. */
    private final Map<String, FanOutMethod> bySignature = new HashMap<>();

    private final Map<FanOutMethod, Set<String>> callers = new LinkedHashMap<>();

    private SelfCalls() {}

    /** Returns the names of the callers of each method that has any. */
    static Map<FanOutMethod, Set<String>> in(Class<?> owner, MethodFinder.Methods methods) {
        SelfCalls search = new SelfCalls();
        List<Class<?>> hierarchy = MethodFinder.hierarchyOf(owner);
        Set<Class<?>> declaring = new HashSet<>();
        Set<Class<?>> withCode = new HashSet<>();
        for (Class<?> type : hierarchy) {
            for (Method declared : ReflectionUtils.getDeclaredMethods(type)) {
                FanOutMethod method = methods.find(declared);
                if (method != null) {
                    search.bySignature.put(declared.getName() + Type.getMethodDescriptor(declared), method);
                    declaring.add(type);
                }
                if (!Modifier.isAbstract(declared.getModifiers())) {
                    withCode.add(declared.getDeclaringClass());
                }
            }
        }
        for (Class<?> type : hierarchy) {
            if (withCode.contains(type) && !Collections.disjoint(declaring, MethodFinder.hierarchyOf(type))) {
                search.read(type, Type.getInternalName(type));
            }
        }
        return search.callers;
    }

    /** Reads {@code type} or one of the classes inside it. A native image and a generated class have no class file. */
    private void read(Class<?> type, String className) {
        try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
            if (file != null) {
                new ClassReader(file)
                        .accept(new Reader(type, className), ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            logger.debug("Could not search {} for self-calls", className, unreadable);
        }
    }

    private final class Reader extends ClassVisitor {

        private final Class<?> type;
        private final String className;
        private final boolean isInner;

        Reader(Class<?> type, String className) {
            super(SpringAsmInfo.ASM_VERSION);
            this.type = type;
            this.className = className;
            this.isInner = !className.equals(Type.getInternalName(type));
        }

        @Override
        public void visitInnerClass(String name, @Nullable String outerName, @Nullable String innerName, int access) {
            if ((access & Opcodes.ACC_STATIC) == 0
                    && name.startsWith(className + "$")
                    && name.indexOf('$', className.length() + 1) < 0) {
                read(type, name);
            }
        }

        @Override
        public @Nullable MethodVisitor visitMethod(
                int access,
                String name,
                String descriptor,
                @Nullable String signature,
                String @Nullable [] exceptions) {
            if ((access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0) {
                return null;
            }
            FanOutMethod itself = bySignature.get(name + descriptor);
            return new CallsOnThis(Type.getDescriptor(type), isInner, (called, onSuper) -> {
                FanOutMethod method = bySignature.get(called);
                // An override that calls super is inside its slice already.
                if (method != null && !(onSuper && method == itself)) {
                    callers.computeIfAbsent(method, first -> new LinkedHashSet<>())
                            .add(nameOf(name));
                }
            });
        }

        private String nameOf(String method) {
            String written = method.replaceFirst("^lambda\\$(.+)\\$\\d+$", "$1");
            return className.substring(className.lastIndexOf('/') + 1) + "." + written;
        }
    }
}
