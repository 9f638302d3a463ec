package dev.fanout.internal.context.application;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.util.ClassUtils;

/** Reads a class's static initialiser, to tell whether it could notice or change anything by running early. */
final class StaticInitialiser extends MethodVisitor {

    private final Class<?> type;
    private boolean inert = true;

    private StaticInitialiser(Class<?> type) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
    }

    /** Whether it only fills the class's own fields with holders, loggers, collections and constants. */
    static boolean isInert(Class<?> type) {
        StaticInitialiser initialiser = new StaticInitialiser(type);
        try (InputStream file = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            new ClassReader(file)
                    .accept(
                            new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                                @Override
                                public @Nullable MethodVisitor visitMethod(
                                        int access, String name, String type, String signature, String[] thrown) {
                                    return name.equals("<clinit>") ? initialiser : null;
                                }
                            },
                            ClassReader.SKIP_DEBUG);
        } catch (IOException unreadable) {
            return false;
        }
        return initialiser.inert && (type.isInterface() || type.getSuperclass() == Object.class);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        inert &= owner.replace('/', '.').equals(type.getName());
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        inert &= name.matches("getLog(ger)?|withInitial")
                || owner.matches("java/lang/ScopedValue|java/util/(concurrent/)?\\w*(List|Set|Map)")
                || (name.equals("<init>") && isThreadLocal(owner.replace('/', '.')));
    }

    private boolean isThreadLocal(String className) {
        ClassLoader loader = type.getClassLoader();
        return ClassUtils.isPresent(className, loader)
                && ThreadLocal.class.isAssignableFrom(ClassUtils.resolveClassName(className, loader));
    }
}
