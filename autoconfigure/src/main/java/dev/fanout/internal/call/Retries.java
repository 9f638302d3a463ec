package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.outcome.SliceRange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A call's slices that were refused for overload, and are to run again. One that still waits out its delay counts
 * towards the call's limit, so a series keeps its order. After that it goes before any new slice.
 */
final class Retries {

    /** {@code refusal} is the latest of {@code refusals}. */
    record Retry(SliceRange range, long slice, int refusals, Throwable refusal) {}

    private record Delayed(Retry retry, Future<?> alarm) {}

    private final int mostPerSlice;
    private final EngineThreads threads;
    private final Runnable onReady;

    @GuardedBy("this")
    private final NavigableMap<Long, Retry> ready = new TreeMap<>();

    @GuardedBy("this")
    private final NavigableMap<Long, Delayed> delayed = new TreeMap<>();

    @GuardedBy("this")
    private long firstUnwanted = Long.MAX_VALUE;

    Retries(int mostPerSlice, EngineThreads threads, Runnable onReady) {
        this.mostPerSlice = mostPerSlice;
        this.threads = threads;
        this.onReady = onReady;
    }

    /** Whether a slice that has been refused this often has a try left. */
    boolean allows(int refusals) {
        return refusals <= mostPerSlice;
    }

    /** Returns false if the call has stopped before this slice. */
    synchronized boolean add(Retry retry, Duration delay) {
        if (retry.slice() >= firstUnwanted) {
            return false;
        }
        if (delay.isZero()) {
            ready.put(retry.slice(), retry);
        } else {
            delayed.put(retry.slice(), new Delayed(retry, threads.schedule(() -> endDelay(retry), delay)));
        }
        return true;
    }

    private void endDelay(Retry retry) {
        synchronized (this) {
            if (delayed.remove(retry.slice()) != null) {
                ready.put(retry.slice(), retry);
            }
        }
        onReady.run();
    }

    synchronized @Nullable Retry poll() {
        return ready.isEmpty() ? null : ready.pollFirstEntry().getValue();
    }

    /** Removes and returns the retries of a slice and all later ones, and takes no more of them. */
    synchronized List<Retry> closeFrom(long slice) {
        firstUnwanted = Math.min(firstUnwanted, slice);
        List<Retry> dropped = new ArrayList<>(ready.tailMap(slice).values());
        for (Delayed waiting : delayed.tailMap(slice).values()) {
            waiting.alarm().cancel(false);
            dropped.add(waiting.retry());
        }
        ready.tailMap(slice).clear();
        delayed.tailMap(slice).clear();
        return dropped;
    }

    synchronized int ready() {
        return ready.size();
    }

    synchronized int delayed() {
        return delayed.size();
    }

    synchronized boolean isEmpty() {
        return ready.isEmpty() && delayed.isEmpty();
    }
}
