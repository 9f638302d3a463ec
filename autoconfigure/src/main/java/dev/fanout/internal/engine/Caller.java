package dev.fanout.internal.engine;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The thread that waits on a call. It passes its own interruption on to the call, and where the call is placed on it,
 * runs the slices too. Only {@link #offer} and {@link #signal} are for other threads.
 */
final class Caller implements Driver {

    private final Call call;
    private final Spin spin;
    private final BooleanSupplier isQuiet;
    private volatile boolean signalled;
    private volatile @Nullable Thread parked;
    private boolean interrupted;
    private boolean betOnSolo;

    Caller(Call call, Spin spin, BooleanSupplier isQuiet) {
        this.call = call;
        this.spin = spin;
        this.isQuiet = isQuiet;
    }

    /** Feeds the call to its end, and returns its result. */
    @Nullable
    Object attend(boolean mayThrowInterrupted) throws Throwable {
        Feeder feeder = new Feeder(call);
        betOnSolo = !call.paced && call.placement.onExecutor() && maySpin();
        if (betOnSolo) {
            call.crew.solo.begin();
        }
        while (!call.isOver()) {
            noticeInterrupt();
            if (!feeder.feed(Long.MAX_VALUE)) {
                await();
            }
        }
        return conclude(mayThrowInterrupted);
    }

    /** Returns whether this thread has been interrupted, now or earlier. */
    boolean noticeInterrupt() {
        if (Thread.interrupted()) {
            interrupted = true;
            call.interrupt();
        }
        return interrupted;
    }

    /** Runs slices if they are this thread's to run, or else waits for a signal since the last wait. */
    void await() {
        Lane lane = call.placement == Placement.CALLER ? call.crew.enter() : null;
        if (lane != null) {
            lane.serve(this::shouldYield);
            return;
        }
        if (betOnSolo || (call.paced && !signalled && maySpin())) {
            spin.until(() -> signalled);
        }
        betOnSolo = false;
        if (!signalled) {
            call.crew.solo.end();
            parked = Thread.currentThread();
            if (!signalled) {
                LockSupport.park(call);
            }
            parked = null;
        }
        signalled = false;
    }

    private boolean maySpin() {
        return isQuiet.getAsBoolean() && spin.isPromising();
    }

    /** Concludes a call that is over. An interrupt leaves as an exception or as the flag, never as neither. */
    @Nullable
    Object conclude(boolean mayThrowInterrupted) throws Throwable {
        if (call.placement == Placement.CALLER && call.verdict.hasFailures() && Thread.interrupted()) {
            // The last slice may have failed only because of it, and skipping that would give a short result.
            interrupted = true;
            call.verdict.halt(Halt.INTERRUPTED);
        }
        try {
            return call.conclude(mayThrowInterrupted);
        } catch (InterruptedException thrown) {
            interrupted = false;
            throw thrown;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    void signal() {
        if (!signalled) {
            signalled = true;
            LockSupport.unpark(parked);
        }
    }

    @Override
    public void offer() {
        signal();
    }

    @Override
    public boolean shouldYield() {
        return Thread.currentThread().isInterrupted();
    }
}
