package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A call's open slots. An abandoned one still counts towards the limit, but the call no longer waits for it. */
@SuppressWarnings("NonAtomicVolatileUpdate") // The volatile counters are written under the lock alone.
final class Slots {

    @GuardedBy("this")
    private final Set<Slot> open = new HashSet<>();

    @GuardedBy("this")
    private long succeededInClosedSlots;

    private volatile int size;
    private volatile int awaited;
    private volatile int threads;

    synchronized Slot open(Slot slot) {
        open.add(slot);
        size++;
        awaited++;
        threads++;
        return slot;
    }

    /** Says that the slot stays with a pending slice, and its thread goes on. */
    synchronized void releaseThread(Slot slot) {
        if (slot.hasThread) {
            slot.hasThread = false;
            threads--;
        }
    }

    synchronized void abandon(Slot slot) {
        if (slot.mayAbandon && !slot.abandoned && open.contains(slot)) {
            slot.abandoned = true;
            awaited--;
            releaseThread(slot);
        }
    }

    synchronized void close(Slot slot) {
        open.remove(slot);
        succeededInClosedSlots += slot.succeededItems();
        releaseThread(slot);
        size--;
        if (!slot.abandoned) {
            awaited--;
        }
    }

    synchronized List<Slot> toList() {
        return List.copyOf(open);
    }

    /** Each slot counts for itself, as a shared counter would cost more than a quick slice does. */
    synchronized long succeededItems() {
        long items = succeededInClosedSlots;
        for (Slot slot : open) {
            items += slot.succeededItems();
        }
        return items;
    }

    int size() {
        return size;
    }

    int awaited() {
        return awaited;
    }

    /** Returns the number of threads that can go on to another slice. */
    int threads() {
        return threads;
    }
}
