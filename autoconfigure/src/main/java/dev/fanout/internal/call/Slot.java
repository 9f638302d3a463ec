package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.executor.EngineThreads;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One place under a call's limit. A thread runs slice after slice in it; a slice that returns a pending future keeps it.
 *
 * <p>An interrupt is sent under this lock, at most once, and only while a thread is bound. The thread clears it when it
 * unbinds. A slot that was told to give up runs no further slice, so no interrupt reaches anything else.
 */
final class Slot {

    /** Whether its thread is the application's, and not a worker. */
    final boolean onCaller;

    /** Whether a timeout may end the call while a slice still runs here. */
    final boolean mayAbandon;

    /** Has one writer at a time, so counting costs a slice no fence. */
    private final AtomicLong succeededItems = new AtomicLong();

    // Written under the lock of Slots.
    boolean hasThread = true;
    volatile boolean abandoned;

    private volatile boolean toldToGiveUp;
    private volatile @Nullable Future<?> subscription;

    @GuardedBy("this")
    private @Nullable Thread thread;

    @GuardedBy("this")
    private boolean mayInterrupt;

    @GuardedBy("this")
    private boolean interrupted;

    Slot(boolean onCaller, boolean mayInterrupt, boolean mayAbandon) {
        this.onCaller = onCaller;
        this.mayInterrupt = mayInterrupt;
        this.mayAbandon = mayAbandon;
    }

    synchronized void bind() {
        thread = Thread.currentThread();
    }

    synchronized void unbind() {
        if (interrupted && thread == Thread.currentThread()) {
            Thread.interrupted();
        }
        thread = null;
    }

    synchronized @Nullable Thread thread() {
        return thread;
    }

    /** Interrupts the slice, unless it is the one that asks, and disposes of its subscription. */
    void interrupt(EngineThreads threads) {
        toldToGiveUp = true;
        synchronized (this) {
            if (mayInterrupt && thread != null && thread != Thread.currentThread()) {
                interrupted = true;
                thread.interrupt();
            }
            mayInterrupt = false;
        }
        dispose(threads);
    }

    /** Disposes of the slice's subscription, now or when it is made. */
    void dispose(EngineThreads threads) {
        toldToGiveUp = true;
        Future<?> made = subscription;
        if (made != null) {
            threads.callBack(() -> made.cancel(false));
        }
    }

    void subscribed(Future<?> made, EngineThreads threads) {
        subscription = made;
        if (toldToGiveUp) {
            dispose(threads);
        }
    }

    boolean wasToldToGiveUp() {
        return toldToGiveUp;
    }

    void countSuccess(int items) {
        succeededItems.setOpaque(succeededItems.getPlain() + items);
    }

    long succeededItems() {
        return succeededItems.getOpaque();
    }
}
