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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ReflectionUtils;

/**
 * Reads a bean's class files for calls of its fan-out methods on {@code this}, which bypass the proxy. Kotlin compiles
 * default arguments, lambdas, references and suspend functions to static methods and classes that are handed the bean,
 * so the search follows it there.
 */
final class SelfCalls {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);
    private static final Pattern LAMBDA = Pattern.compile("^lambda\\$(.+)\\$\\d+$");

    /** The fan-out methods, by the name and descriptor of every declaration: a superclass calls the one it knows. */
    private final Map<String, FanOutMethod> bySignature = new HashMap<>();

    private final Map<FanOutMethod, Set<String>> callers = new LinkedHashMap<>();

    private final List<String> hierarchyNames;
    private final Map<String, @Nullable ClassReader> classFiles = new HashMap<>();

    private SelfCalls(List<Class<?>> hierarchy) {
        this.hierarchyNames = hierarchy.stream().map(Type::getInternalName).toList();
    }

    /** Returns the names of the callers of each method that has any. */
    static Map<FanOutMethod, Set<String>> in(Class<?> owner, MethodFinder.Methods methods) {
        List<Class<?>> hierarchy = MethodFinder.hierarchyOf(owner);
        SelfCalls search = new SelfCalls(hierarchy);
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
                search.search(type, Type.getInternalName(type));
            }
        }
        return search.callers;
    }

    /** Searches the instance methods of {@code type}, or of one of the classes inside it. */
    private void search(Class<?> type, String className) {
        int beanVariable = className.equals(Type.getInternalName(type)) ? 0 : CallsOnThis.IN_FIELD;
        read(type, className, new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitInnerClass(String name, @Nullable String outer, @Nullable String inner, int access) {
                if ((access & Opcodes.ACC_STATIC) == 0
                        && name.startsWith(className + "$")
                        && name.indexOf('$', className.length() + 1) < 0) {
                    search(type, name);
                }
            }

            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, @Nullable String generic, String @Nullable [] thrown) {
                if ((access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0) {
                    return null;
                }
                String written = className.substring(className.lastIndexOf('/') + 1) + "."
                        + LAMBDA.matcher(name).replaceFirst("$1");
                return new Caller(type, written, bySignature.get(name + descriptor)).visitor(beanVariable);
            }
        });
    }

    /** A native image and a generated class have no class file. */
    private void read(Class<?> type, String className, ClassVisitor visitor) {
        try {
            if (!classFiles.containsKey(className)) {
                try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
                    classFiles.put(className, file == null ? null : new ClassReader(file));
                }
            }
            ClassReader reader = classFiles.get(className);
            if (reader != null) {
                reader.accept(visitor, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            logger.debug("Could not search {} for self-calls", className, unreadable);
        }
    }

    /** One method of the source, with the code that it hands the bean to. */
    private final class Caller implements CallsOnThis.Listener {

        private final Class<?> type;
        private final String name;
        private final @Nullable FanOutMethod fanOutMethod;
        private final Set<String> followed = new HashSet<>();

        Caller(Class<?> type, String name, @Nullable FanOutMethod fanOutMethod) {
            this.type = type;
            this.name = name;
            this.fanOutMethod = fanOutMethod;
        }

        MethodVisitor visitor(int beanVariable) {
            return new CallsOnThis(Type.getDescriptor(type), beanVariable, KotlinDetector.isKotlinType(type), this);
        }

        @Override
        public void called(String nameAndDescriptor, boolean onSuper) {
            FanOutMethod method = bySignature.get(nameAndDescriptor);
            // An override that calls super is inside its slice already.
            if (method != null && !(onSuper && method == fanOutMethod)) {
                callers.computeIfAbsent(method, first -> new LinkedHashSet<>()).add(name);
            }
        }

        @Override
        public void passed(String owner, String callee, int variable) {
            boolean isClass = callee.startsWith("<init>");
            if (!KotlinDetector.isKotlinType(type)
                    || hierarchyNames.stream()
                            .noneMatch(own -> owner.startsWith(own + "$") || (!isClass && owner.equals(own)))
                    || !followed.add(owner + callee)) {
                return;
            }
            read(type, owner, new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                @Override
                public @Nullable MethodVisitor visitMethod(
                        int access,
                        String name,
                        String descriptor,
                        @Nullable String generic,
                        String @Nullable [] thrown) {
                    if (isClass) {
                        return visitor(CallsOnThis.IN_FIELD);
                    }
                    return callee.equals(name + descriptor) ? visitor(variable) : null;
                }
            });
        }
    }
}
