package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The interrupt handshake of one slot. An interrupt is sent under this lock, only while a thread is bound, and is
 * cleared before the thread goes on to anything else, so none outlives its slice.
 */
final class BoundThread {

    @GuardedBy("this")
    private @Nullable Thread thread;

    @GuardedBy("this")
    private boolean interrupted;

    synchronized void bind() {
        thread = Thread.currentThread();
    }

    synchronized void unbind() {
        clearInterrupt();
        thread = null;
    }

    /** {@code tooLate} must turn true before the thread calls {@link #clearInterrupt}. */
    synchronized void interruptUnless(BooleanSupplier tooLate) {
        if (thread != null && !tooLate.getAsBoolean()) {
            interrupted = true;
            thread.interrupt();
        }
    }

    /** Clears an interrupt that was sent from here, and leaves any other. */
    synchronized void clearInterrupt() {
        if (interrupted && isCurrent()) {
            interrupted = false;
            Thread.interrupted();
        }
    }

    synchronized boolean isCurrent() {
        return thread == Thread.currentThread();
    }

    synchronized boolean isParked() {
        Thread.State state = thread == null ? null : thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    }
}
