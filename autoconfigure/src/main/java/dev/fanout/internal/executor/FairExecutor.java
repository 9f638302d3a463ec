package dev.fanout.internal.executor;

import java.time.Duration;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Shares at most {@code max-threads} workers among the calls that can use them. Calls queue here, slices never do.
 *
 * <p>A worker is <em>searching</em> from the moment it is asked for until it joins a call or gives up, and
 * <em>busy</em> while it stays there. It joins the call with the fewest slices running. A call asks for eight workers, and
 * then for as many more as it has, so a quick call is over before many have woken, and a slow one reaches any limit
 * in a few steps. When no worker can be had, each call that has none is told so, and finds a thread by itself.
 *
 * <p>Calls share no lock: on a busy machine its holder is preempted, and every call would wait for it. Instead, whoever
 * changes a count goes on to {@link #dispatch}, so the last of any changes that race sees them all.
 *
 * <p>The counts must stay right when memory runs out at any point. A worker that counts as searching, but never comes,
 * would keep every later call waiting.
 */
public final class FairExecutor {

    /** A user's executor that starts none of our tasks for this long counts as full. */
    private static final Duration START_TIMEOUT = Duration.ofMillis(200);

    private static final int FIRST_WORKERS = 8;

    private final ExecutorSettings settings;
    private final EngineThreads threads;
    private final Runnable worker = this::work;
    private final Runnable onRefusal = this::workerRefused;
    private final NavigableSet<Request> queue = new ConcurrentSkipListSet<>();

    /** The requests of calls that have no thread, and have not been told that the executor is full. */
    private final NavigableSet<Request> threadless = new ConcurrentSkipListSet<>();

    private final AtomicLong requestNumbers = new AtomicLong();

    /** The searching workers and the busy ones. */
    private final AtomicInteger workers = new AtomicInteger();

    private final AtomicInteger busy = new AtomicInteger();
    private final AtomicInteger wanted = new AtomicInteger();
    private final AtomicInteger extraThreads = new AtomicInteger();
    private final Spin spin = new Spin();
    private final AtomicBoolean spinning = new AtomicBoolean();
    private final AtomicBoolean watching = new AtomicBoolean();

    /** Whether a worker has looked for a call since the user's executor was last checked. */
    private volatile boolean searched;

    /** Whether workers that were asked for have been refused, or are overdue. */
    private volatile boolean stalled;

    public FairExecutor(ExecutorSettings settings, EngineThreads threads) {
        this.settings = settings;
        this.threads = threads;
    }

    /** A call's wish for workers, as of one moment. The neediest comes first. */
    private static final class Request implements Comparable<Request> {

        final Ticket ticket;
        final int running;
        final int depth;
        final long number;
        final int workers;

        /** Set by a worker that is about to join the call and replace this request, so that others pass over it. */
        volatile boolean answered;

        Request(Ticket ticket, long number, int workers) {
            this.ticket = ticket;
            this.running = ticket.source.running();
            this.depth = ticket.source.depth();
            this.number = number;
            this.workers = workers;
        }

        /** Deeper calls win a tie, so that a tree of calls unwinds before it widens. */
        @Override
        public int compareTo(Request other) {
            if (running != other.running) {
                return Integer.compare(running, other.running);
            }
            if (depth != other.depth) {
                return Integer.compare(other.depth, depth);
            }
            return number != other.number
                    ? Long.compare(number, other.number)
                    : Integer.compare(workers, other.workers);
        }
    }

    /** One call's link to the executor. Its lock is taken before the call's. */
    public final class Ticket {

        private final WorkSource source;
        private volatile @Nullable Request request;

        public Ticket(WorkSource source) {
            this.source = source;
        }

        /** Says that the source's demand may have changed. */
        public void offer() {
            if (request != null || source.demand() > 0) {
                renew(true);
                dispatch();
            }
        }

        /** Whether a worker should leave before its next slice. A tie is not worth it, unless the other has nothing. */
        public boolean shouldYield() {
            Request other = isFull() ? neediest() : null;
            return other != null && !other.answered && (other.running == 0 || other.running < source.running() - 1);
        }

        private synchronized void renew(boolean keepsPlace) {
            int present = source.threads();
            int asked = Math.min(source.demand(), Math.max(FIRST_WORKERS, present));
            Request old = request;
            if (asked == 0) {
                replace(old, null);
                return;
            }
            long number = keepsPlace && old != null ? old.number : requestNumbers.getAndIncrement();
            Request next = new Request(this, number, asked);
            if (old != null && old.compareTo(next) == 0) {
                next = old;
            } else {
                // The new request is queued before the old one goes, so that no worker finds the queue empty in
                // between.
                queue.add(next);
                replace(old, next);
            }
            if (present == 0) {
                threadless.add(next);
            }
        }

        private void replace(@Nullable Request old, @Nullable Request next) {
            request = next;
            int more = (next == null ? 0 : next.workers) - (old == null ? 0 : old.workers);
            if (more != 0) {
                wanted.addAndGet(more);
            }
            if (old != null) {
                queue.remove(old);
                threadless.remove(old);
            }
        }
    }

    /** Returns the first request that no worker is answering, or else any. */
    private @Nullable Request neediest() {
        Request last = null;
        for (Request request : queue) {
            if (!request.answered) {
                return request;
            }
            last = request;
        }
        return last;
    }

    private void dispatch() {
        int before;
        int missing;
        do {
            before = workers.get();
            missing = Math.min(busy.get() + wanted.get(), settings.maxThreads()) - before;
        } while (missing > 0 && !workers.compareAndSet(before, before + missing));
        try {
            while (missing > 0) {
                missing--;
                threads.startWorker(worker, onRefusal);
            }
        } finally {
            if (missing > 0) {
                workers.addAndGet(-missing);
            }
        }
        relieveStarved();
    }

    private void relieveStarved() {
        Request starved;
        while (isFull() && (starved = threadless.pollFirst()) != null) {
            starved.ticket.source.starved();
        }
        watchUserExecutor();
    }

    /** The user's executor may keep our tasks behind its own for any time, and those may be waiting for our calls. */
    private void watchUserExecutor() {
        if (settings.userExecutor() != null && !queue.isEmpty() && watching.compareAndSet(false, true)) {
            searched = false;
            try {
                Future<?> _ = threads.schedule(this::checkUserExecutor, START_TIMEOUT);
            } catch (OutOfMemoryError noTimerThread) {
                watching.set(false);
                throw noTimerThread;
            }
        }
    }

    private void checkUserExecutor() {
        if (!searched && workers.get() > busy.get()) {
            stalled = true;
        }
        watching.set(false);
        dispatch();
    }

    private void workerRefused() {
        // Otherwise another worker is still on its way.
        if (workers.decrementAndGet() <= busy.get()) {
            stalled = true;
        }
        relieveStarved();
    }

    // A worker's life

    private void work() {
        stalled = false;
        try {
            EngineThreads.runWithoutCallbacks(this::serveCalls);
        } finally {
            workers.decrementAndGet();
            stalled = false;
            dispatch();
        }
    }

    private void serveCalls() {
        WorkSource.Stay stay = joinNeediest();
        while (stay != null) {
            serve(stay);
            stay = settings.reusesThreads() ? joinNext() : null;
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

    /** One idle worker stays awake for a moment, which spares the next small call the cost of waking it. */
    private WorkSource.@Nullable Stay joinNext() {
        if (wanted.get() == 0 && isQuiet() && spinning.compareAndSet(false, true)) {
            spin.until(() -> wanted.get() > 0);
            spinning.set(false);
        }
        return joinNeediest();
    }

    private WorkSource.@Nullable Stay joinNeediest() {
        if (!searched) {
            searched = true;
        }
        WorkSource.Stay stay = null;
        try {
            for (Request request = neediest(); request != null; request = neediest()) {
                request.answered = true;
                stay = request.ticket.source.join();
                if (stay != null) {
                    busy.incrementAndGet();
                }
                request.ticket.renew(false);
                if (stay != null) {
                    dispatch();
                    break;
                }
                // Its ticket may have lost track of it, if memory ran out while it was replaced.
                queue.remove(request);
            }
        } catch (OutOfMemoryError noMemory) {
            // A call that has admitted this thread waits until it leaves, so it is served regardless.
        }
        return stay;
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

    public int waitingCalls() {
        return queue.size();
    }
}
