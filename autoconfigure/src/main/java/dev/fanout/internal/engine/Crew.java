package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The threads and slots of one call, kept within its limit. A thread {@link #enter}s as a {@link Lane}, and each slice
 * in flight occupies a {@link Slot}. Once the source is exhausted nobody enters, so a crew that is done stays done.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Volatile counters are written under the lock alone.
final class Crew {

    final int limit;
    final Solo solo;

    private final Call call;
    private final Source source;
    private final @Nullable Ramp ramp;

    /** Lanes that have yet to make their first claim, each of which has a slice spoken for. */
    private final AtomicInteger arriving = new AtomicInteger();

    @GuardedBy("this")
    private final OpenSlots slots = new OpenSlots();

    // Written under the lock.
    private volatile int running;
    private volatile int threads;

    Crew(Call call, int limit, Engine engine) {
        this.call = call;
        this.source = call.source;
        this.limit = limit;
        this.solo = new Solo(call.paced ? headway(engine) : null, call::offer);
        this.ramp = call.job.isAsync()
                ? new Ramp(Math.min(limit, engine.maxThreads()), headway(engine), this::parkedThreads)
                : null;
    }

    private Headway headway(Engine engine) {
        return new Headway(source::claimed, engine.timer(), call::offer);
    }

    /** Returns how many more threads the call could use now. It may overstate, but never understates. */
    int demand() {
        int wanted =
                call.isWaitingForPermit() ? 0 : (int) Math.min(source.available() - arriving.get(), limit - running);
        if (wanted <= 0) {
            return 0;
        }
        return Math.max(0, ramp == null ? solo.allow(wanted, threads) : ramp.allow(wanted, threads));
    }

    /** Whether a slice is ready, and the limit has room for it. */
    boolean hasSliceToStart() {
        return running < limit && source.available() > 0;
    }

    /** Gives this thread a lane with a slot, or null if the call has no use for it. */
    synchronized @Nullable Lane enter() {
        if (demand() == 0) {
            return null;
        }
        threads++;
        arriving.incrementAndGet();
        return new Lane(call, addSlot());
    }

    /** Says that a lane is about to make its first claim. */
    void arrived() {
        arriving.decrementAndGet();
    }

    /** Gives a lane whose last slot stayed with a pending slice another one, if the limit allows. */
    synchronized @Nullable Slot nextSlot() {
        return hasSliceToStart() ? addSlot() : null;
    }

    void leave(@Nullable Slot slot) {
        boolean done;
        synchronized (this) {
            threads--;
            done = slot == null ? isDone() : remove(slot);
        }
        if (done) {
            call.endOnce();
        }
    }

    /** Frees the slot of a pending slice that has completed. */
    void free(Slot slot) {
        boolean done = remove(slot);
        call.offer();
        if (done) {
            call.endOnce();
        }
    }

    @GuardedBy("this")
    private Slot addSlot() {
        running++;
        return slots.add(new Slot(call));
    }

    /** Returns whether that leaves the crew done. */
    private synchronized boolean remove(Slot slot) {
        running--;
        slots.remove(slot);
        return isDone();
    }

    synchronized boolean isDone() {
        return running == 0 && threads == 0 && source.isExhausted();
    }

    synchronized List<Slot> openSlots() {
        return slots.toList();
    }

    synchronized long succeededItems() {
        return slots.succeededItems();
    }

    private int parkedThreads() {
        return (int) openSlots().stream().filter(Slot::isParked).count();
    }

    int running() {
        return running;
    }

    int threads() {
        return threads;
    }
}
