package dev.fanout.internal.engine;

import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One of the {@link Dispatcher}'s threads. It serves call after call, then rests until it is called or times out. */
final class Worker implements Runnable {

    private final Dispatcher dispatcher;
    private final long keepAliveNanos;
    private volatile @Nullable Thread thread;

    /** Whether it is needed again. Written under the dispatcher's lock. */
    volatile boolean called;

    /** That of the call that it is busy with. Written under the dispatcher's lock, by this worker's own thread. */
    @Nullable
    Seat seat;

    Worker(Dispatcher dispatcher, long keepAliveNanos) {
        this.dispatcher = dispatcher;
        this.keepAliveNanos = keepAliveNanos;
    }

    @Override
    public void run() {
        thread = Thread.currentThread();
        do {
            for (Lane lane = dispatcher.nextLane(this); lane != null; lane = dispatcher.nextLane(this)) {
                lane.serve(Objects.requireNonNull(seat)::shouldYield);
                Thread.interrupted();
            }
        } while (dispatcher.spinForWork() || (dispatcher.keeps(this) && awaitCall()));
    }

    /** Returns false if the worker has retired instead. */
    private boolean awaitCall() {
        long since = System.nanoTime();
        for (long left = keepAliveNanos; !called; ) {
            LockSupport.parkNanos(dispatcher, left);
            left = keepAliveNanos - (System.nanoTime() - since);
            boolean tired = Thread.interrupted() || left <= 0;
            if (!called && dispatcher.retires(this, tired)) {
                return false;
            }
        }
        return true;
    }

    void wakeUp() {
        LockSupport.unpark(thread);
    }
}
