package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.AccessController;
import java.security.PrivilegedAction;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/** The caller's JAAS subject. It has no carrier, as it cannot be set on a thread, only around a task. */
@SuppressWarnings("removal") // Java 17 has nothing else.
record JaasSubject(@Nullable Subject subject) implements CallContext {

    private static final boolean ON_THE_STACK = Runtime.version().feature() < 23;
    private static final @Nullable MethodHandle CURRENT = findCurrent();

    JaasSubject() {
        this(current());
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Equal subjects may still change apart.
    public void run(Runnable slices) {
        PrivilegedAction<Boolean> action = () -> {
            slices.run();
            return true;
        };
        if (subject == null && ON_THE_STACK) {
            // Hides any subject of this thread's, without the walk of the stack that looking for one takes.
            AccessController.doPrivileged(action);
        } else if (current() == subject) {
            slices.run();
        } else {
            Subject.doAs(subject, action);
        }
    }

    private static @Nullable Subject current() {
        try {
            return CURRENT == null
                    ? Subject.getSubject(AccessController.getContext())
                    : (Subject) CURRENT.invokeExact();
        } catch (Throwable failure) {
            throw new IllegalStateException("The JAAS subject could not be read", failure);
        }
    }

    private static @Nullable MethodHandle findCurrent() {
        try {
            return MethodHandles.publicLookup()
                    .findStatic(Subject.class, "current", MethodType.methodType(Subject.class));
        } catch (ReflectiveOperationException java17) {
            return null;
        }
    }
}
