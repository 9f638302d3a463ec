package dev.fanout.internal.executor;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Shares at most {@code max-threads} workers among the calls that can use them. Calls queue here, slices never do.
 *
 * <p>A worker is <em>searching</em> from the moment it is asked for until it joins a call or gives up, and
 * <em>busy</em> while it stays there. It joins the call with the fewest slices running. A call asks for eight workers, and
 * then for as many more as it has, so a quick call is over before many have woken, and a slow one reaches any limit
 * in a few steps. When no worker can be had, each call that has none is told so, and finds a thread by itself.
 *
 * <p>This lock is taken before a call's. Threads are started, and calls are told, after it is released.
 *
 * <p>The counts must stay right when memory runs out at any point. A worker that counts as searching, but never comes,
 * would keep every later call waiting.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The volatile counters are written under the lock alone.
public final class FairExecutor {

    /** A user's executor that starts none of our tasks for this long counts as full. */
    private static final Duration START_TIMEOUT = Duration.ofMillis(200);

    private static final int FIRST_WORKERS = 8;

    /** Deeper calls win a tie, so that a tree of calls unwinds before it widens. */
    private static final Comparator<Ticket> NEEDIEST_FIRST = (a, b) -> {
        int order = a.running != b.running ? a.running - b.running : b.depth - a.depth;
        return order != 0 ? order : Long.compare(a.number, b.number);
    };

    /** What is left to do once the lock is released. */
    private record Dispatch(int newWorkers, List<Ticket> starved) {}

    private final ExecutorSettings settings;
    private final EngineThreads threads;
    private final AtomicInteger extraThreads = new AtomicInteger();
    private final AtomicBoolean spinning = new AtomicBoolean();
    private final Runnable worker = this::work;
    private final Runnable onRefusal = this::workerRefused;

    @GuardedBy("this")
    private final NavigableSet<Ticket> queue = new TreeSet<>(NEEDIEST_FIRST);

    /** The queued calls that have no thread, and have not been told that the executor is full. */
    @GuardedBy("this")
    private final NavigableSet<Ticket> threadless = new TreeSet<>(NEEDIEST_FIRST);

    /** The searching and the busy ones. */
    @GuardedBy("this")
    private int workerCount;

    @GuardedBy("this")
    private long tickets;

    /** Changes whenever a worker looks for a call. */
    @GuardedBy("this")
    private long searches;

    @GuardedBy("this")
    private boolean watching;

    /** A worker lowers it without the lock, so that the end of its call does not wait for that. */
    private final AtomicInteger busy = new AtomicInteger();

    private volatile int wanted;

    /** Whether workers that were asked for have been refused, or are overdue. */
    private volatile boolean stalled;

    /** The slices running in the neediest call, while the executor is full and has a queue. */
    private volatile int fewestRunning = Integer.MAX_VALUE;

    public FairExecutor(ExecutorSettings settings, EngineThreads threads) {
        this.settings = settings;
        this.threads = threads;
    }

    /** One call's place in the queue. Its fields are written under the executor's lock. */
    public final class Ticket {

        private final WorkSource source;
        private int depth;
        private int running;
        private long number;

        /** The workers that it waits for, or 0 when it is not queued. */
        private volatile int workers;

        public Ticket(WorkSource source) {
            this.source = source;
        }

        /** Says that the source's demand may have changed. */
        public void offer() {
            if (workers > 0 || source.demand() > 0) {
                carryOut(update(this));
            }
        }

        /** Whether a worker should leave before its next slice. A tie is not worth it, unless the other has nothing. */
        public boolean shouldYield() {
            int fewest = fewestRunning;
            return fewest != Integer.MAX_VALUE && (fewest == 0 || fewest < source.running() - 1);
        }
    }

    private synchronized Dispatch update(Ticket ticket) {
        requeue(ticket, ticket.workers > 0);
        return dispatch();
    }

    @GuardedBy("this")
    private void requeue(Ticket ticket, boolean keepsPlace) {
        if (ticket.workers > 0) {
            queue.remove(ticket);
            threadless.remove(ticket);
            wanted -= ticket.workers;
            ticket.workers = 0;
        }
        WorkSource source = ticket.source;
        int demand = source.demand();
        if (demand > 0) {
            int present = source.threads();
            ticket.running = source.running();
            ticket.depth = source.depth();
            ticket.number = keepsPlace ? ticket.number : tickets++;
            queue.add(ticket);
            ticket.workers = Math.min(demand, Math.max(FIRST_WORKERS, present));
            wanted += ticket.workers;
            if (present == 0) {
                threadless.add(ticket);
            }
        }
    }

    @GuardedBy("this")
    private Dispatch dispatch() {
        int newWorkers = Math.max(0, Math.min(busy.get() + wanted, settings.maxThreads()) - workerCount);
        Dispatch dispatch = new Dispatch(newWorkers, takeStarved());
        workerCount += newWorkers;
        return dispatch;
    }

    @GuardedBy("this")
    private List<Ticket> takeStarved() {
        boolean overloaded = isFull() && !queue.isEmpty();
        int fewest = overloaded ? queue.first().running : Integer.MAX_VALUE;
        if (fewest != fewestRunning) {
            // Every worker reads it after every slice, so a needless write would be dear.
            fewestRunning = fewest;
        }
        if (!overloaded || threadless.isEmpty()) {
            return List.of();
        }
        List<Ticket> starved = List.copyOf(threadless);
        threadless.clear();
        return starved;
    }

    private void carryOut(Dispatch dispatch) {
        int unstarted = dispatch.newWorkers();
        try {
            while (unstarted > 0) {
                unstarted--;
                threads.startWorker(worker, onRefusal);
            }
        } finally {
            if (unstarted > 0) {
                synchronized (this) {
                    workerCount -= unstarted;
                }
            }
        }
        if (!dispatch.starved().isEmpty()) {
            dispatch.starved().forEach(ticket -> ticket.source.starved());
        }
        if (settings.userExecutor() != null) {
            watchUserExecutor();
        }
    }

    private void workerRefused() {
        List<Ticket> starved;
        synchronized (this) {
            workerCount--;
            // Another worker may still be on its way.
            stalled |= workerCount == busy.get();
            starved = takeStarved();
        }
        carryOut(new Dispatch(0, starved));
    }

    /** It may keep our tasks behind its own for any time, and those may be waiting for our calls. */
    private synchronized void watchUserExecutor() {
        if (!watching && !queue.isEmpty()) {
            long before = searches;
            Future<?> _ = threads.schedule(() -> carryOut(checkUserExecutor(before)), START_TIMEOUT);
            watching = true;
        }
    }

    private synchronized Dispatch checkUserExecutor(long searchesBefore) {
        watching = false;
        stalled |= workerCount > busy.get() && searches == searchesBefore;
        return dispatch();
    }

    // A worker's life

    private void work() {
        stalled = false;
        try {
            EngineThreads.runWithoutCallbacks(this::serveCalls);
        } finally {
            carryOut(giveUpSearch());
        }
    }

    private void serveCalls() {
        WorkSource.Stay stay = joinNeediest();
        while (stay != null) {
            serve(stay);
            stay = joinNext();
        }
    }

    /** The worker searches again before it leaves, so the caller that this wakes does not find the executor full. */
    private void serve(WorkSource.Stay stay) {
        try {
            stay.work();
        } finally {
            busy.decrementAndGet();
            stay.leave();
        }
    }

    /**
     * One idle worker stays awake for a moment, which spares the next small call the cost of waking it. A virtual thread
     * serves no second call, but keeps its carrier awake for the one that does.
     */
    private WorkSource.@Nullable Stay joinNext() {
        if (wanted == 0 && isQuiet() && spinning.compareAndSet(false, true)) {
            Spin.until(() -> wanted > 0);
            spinning.set(false);
        }
        return wanted > 0 && settings.reusesThreads() ? joinNeediest() : null;
    }

    private WorkSource.@Nullable Stay joinNeediest() {
        WorkSource.Stay stay = null;
        try {
            Dispatch dispatch;
            synchronized (this) {
                searches++;
                while (stay == null && !queue.isEmpty()) {
                    Ticket neediest = queue.first();
                    stay = neediest.source.join();
                    if (stay != null) {
                        busy.incrementAndGet();
                    }
                    requeue(neediest, false);
                }
                if (stay == null) {
                    return null;
                }
                dispatch = dispatch();
            }
            carryOut(dispatch);
        } catch (OutOfMemoryError noMemory) {
            // A call that has admitted this thread waits until it leaves, so it is served regardless.
        }
        return stay;
    }

    private synchronized Dispatch giveUpSearch() {
        workerCount--;
        stalled = false;
        return dispatch();
    }

    /**
     * Runs a task on a thread beyond {@code max-threads}.
     *
     * @throws OutOfMemoryError if the system has no thread left
     */
    public void startExtra(Runnable task) {
        threads.startOwn(() -> {
            extraThreads.incrementAndGet();
            try {
                EngineThreads.runWithoutCallbacks(task);
            } finally {
                extraThreads.decrementAndGet();
            }
        });
    }

    private boolean isFull() {
        return busy.get() >= settings.maxThreads() || stalled;
    }

    /** Whether a processor is likely to be free for a thread that would rather spin than park. */
    public boolean isQuiet() {
        return Spin.PROCESSORS > 1 && busy.get() <= Spin.PROCESSORS;
    }

    public int activeThreads() {
        return busy.get() + extraThreads.get();
    }

    public synchronized int waitingCalls() {
        return queue.size();
    }
}
