package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gives threads to the calls that can use them. Calls queue here, slices never do.
 *
 * <p>A worker is <em>searching</em>, <em>busy</em> or idle, and the first two never add up to more than
 * {@code max-threads}. A call asks for no more new threads than it has, so workers wake one another in a doubling
 * chain: a call of quick slices is done before most would have woken, and one of slow slices reaches any limit in a
 * few steps. This lock is taken before a call's, and threads are started and woken outside it.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Volatile counters are written under the lock alone.
final class Dispatcher {

    /** A borrowed thread stays a moment, as its executor may refuse the next worker until it is back in the pool. */
    private static final Duration BORROWED_KEEP_ALIVE = Duration.ofMillis(10);

    private final ExecutorSettings settings;
    private final Threads threads;
    private final boolean borrowed;
    private final long keepAliveNanos;

    @GuardedBy("this")
    private final NavigableSet<Seat> queue = new TreeSet<>(Seat.NEED);

    @GuardedBy("this")
    private final StandIns standIns;

    /** Most recently idle first, so that spare threads time out. */
    @GuardedBy("this")
    private final Deque<Worker> idle = new ArrayDeque<>();

    /** The call of each busy worker. Kept for a borrowed executor alone, whose refusals they may be the cause of. */
    @GuardedBy("this")
    private final List<Call> onBorrowedThreads = new ArrayList<>();

    @GuardedBy("this")
    private int searching;

    @GuardedBy("this")
    private long tickets;

    @GuardedBy("this")
    private boolean resting;

    // Written under the lock.
    private volatile int busy;
    private volatile int wanted;
    private volatile int fewestRunningAmongStarved = Integer.MAX_VALUE;

    private final Spin workSpin = new Spin();
    private final AtomicBoolean spinning = new AtomicBoolean();

    Dispatcher(ExecutorSettings settings, Threads threads) {
        this.settings = settings;
        this.threads = threads;
        this.borrowed = settings.borrowed() != null;
        this.standIns = new StandIns(settings.maxThreads());
        Duration keepAlive = settings.virtual() ? Duration.ZERO : settings.keepAlive();
        this.keepAliveNanos = TimeUnit.NANOSECONDS.convert(borrowed ? BORROWED_KEEP_ALIVE : keepAlive);
    }

    void offer(Seat seat) {
        List<Runnable> recruits;
        synchronized (this) {
            requeue(seat);
            recruits = recruit();
        }
        recruits.forEach(Runnable::run);
    }

    @GuardedBy("this")
    private void requeue(Seat seat) {
        boolean wasQueued = dequeue(seat);
        Call call = seat.call;
        int demand = call.demand();
        if (demand == 0) {
            return;
        }
        seat.running = call.running();
        seat.ticket = wasQueued ? seat.ticket : tickets++;
        seat.wanted = Math.min(demand, Math.max(1, call.threads()));
        wanted += seat.wanted;
        queue.add(seat);
        if (call.lineage.level() > 0 && call.threads() == 0) {
            standIns.add(seat);
        }
    }

    @GuardedBy("this")
    private boolean dequeue(Seat seat) {
        if (seat.wanted == 0) {
            return false;
        }
        queue.remove(seat);
        wanted -= seat.wanted;
        seat.wanted = 0;
        if (seat.call.lineage.level() > 0) {
            standIns.remove(seat);
        }
        return true;
    }

    @GuardedBy("this")
    private @Nullable Lane admit(Seat seat) {
        dequeue(seat);
        Lane lane = seat.call.enter();
        seat.served = true;
        requeue(seat);
        return lane;
    }

    /** Returns the threads to start or wake once the lock is released. Ends every change to the queue. */
    @GuardedBy("this")
    private List<Runnable> recruit() {
        List<Runnable> recruits = List.of();
        for (Runnable recruit = nextRecruit(); recruit != null; recruit = nextRecruit()) {
            if (recruits.isEmpty()) {
                recruits = new ArrayList<>(2);
            }
            recruits.add(recruit);
        }
        int fewest = isFull() && !queue.isEmpty() ? queue.first().running : Integer.MAX_VALUE;
        if (fewest != fewestRunningAmongStarved) {
            fewestRunningAmongStarved = fewest;
        }
        return recruits;
    }

    @GuardedBy("this")
    private @Nullable Runnable nextRecruit() {
        Seat nested = wanted > 0 && isFull() ? standIns.hire() : null;
        if (nested != null) {
            dequeue(nested);
            return () -> threads.startStandIn(() -> standIn(nested), refusal -> standInRefused(nested, refusal));
        }
        // A worker in a borrowed executor's queue counts as searching, yet may be waiting for an idle one's thread.
        boolean enough = searching >= wanted && !(borrowed && wanted > 0 && !idle.isEmpty());
        if (enough || busy + searching >= settings.maxThreads()) {
            return null;
        }
        searching++;
        Worker worker = idle.pollFirst();
        if (worker == null) {
            return () -> threads.startWorker(new Worker(), this::workerRefused);
        }
        worker.called = true;
        return worker::wakeUp;
    }

    /** There is no telling when a borrowed executor will run what it accepted. */
    private boolean isFull() {
        return borrowed || busy >= settings.maxThreads();
    }

    private void standIn(Seat seat) {
        Lane lane;
        List<Runnable> recruits;
        synchronized (this) {
            lane = admit(seat);
            recruits = recruit();
        }
        recruits.forEach(Runnable::run);
        if (lane != null) {
            lane.serve(() -> false);
        }
        dismiss(seat);
    }

    private void standInRefused(Seat seat, Throwable refusal) {
        seat.call.refuse(Threads.NONE_CREATED, refusal);
        dismiss(seat);
    }

    private void dismiss(Seat seat) {
        synchronized (this) {
            standIns.dismiss(seat);
        }
        offer(seat);
    }

    /** Fails the calls that this leaves with no thread. */
    private void workerRefused(Throwable refusal) {
        List<Seat> stranded = new ArrayList<>();
        synchronized (this) {
            if (--searching == 0) {
                for (Seat seat : queue) {
                    if (!expectsThread(seat)) {
                        stranded.add(seat);
                    }
                }
                stranded.forEach(this::dequeue);
            }
        }
        stranded.forEach(seat -> seat.call.refuse(borrowed ? Threads.NONE_LENT : Threads.NONE_CREATED, refusal));
    }

    /**
     * A call that gave its thread up can wait for a busy worker, unless that worker may be waiting for it. Any call can
     * wait for a worker that is on its way back from one that is over.
     */
    @GuardedBy("this")
    private boolean expectsThread(Seat seat) {
        boolean nested = seat.call.lineage.level() > 0;
        return seat.call.running() > 0
                || (nested ? isFull() : seat.served && busy > 0)
                || onBorrowedThreads.stream().anyMatch(call -> call.isOver() && call.running() == 0);
    }

    int fewestRunningAmongStarved() {
        return fewestRunningAmongStarved;
    }

    /** Whether a processor is likely to be free for a thread that would rather spin than park. */
    boolean isQuiet() {
        return busy < Spin.PROCESSORS * 2;
    }

    synchronized int activeThreads() {
        return busy + standIns.active();
    }

    synchronized int waitingCalls() {
        return queue.size();
    }

    /** While resting, a worker ends as soon as it finds nothing to do. */
    synchronized void setResting(boolean resting) {
        this.resting = resting;
        idle.forEach(Worker::wakeUp);
    }

    private final class Worker implements Runnable {

        private volatile @Nullable Thread thread;
        private volatile boolean called;

        void wakeUp() {
            LockSupport.unpark(thread);
        }

        @Override
        public void run() {
            thread = Thread.currentThread();
            do {
                serveWhileThereIsWork();
            } while (spinForWork() || rest());
        }

        private void serveWhileThereIsWork() {
            Seat seat = null;
            while (true) {
                Lane lane = null;
                List<Runnable> recruits;
                synchronized (Dispatcher.this) {
                    if (seat != null) {
                        busy--;
                        onBorrowedThreads.remove(seat.call);
                        searching++;
                        requeue(seat);
                    }
                    while (lane == null && !queue.isEmpty()) {
                        seat = queue.first();
                        lane = admit(seat);
                    }
                    if (lane != null) {
                        if (borrowed) {
                            onBorrowedThreads.add(Objects.requireNonNull(seat).call);
                        }
                        busy++;
                        searching--;
                    }
                    recruits = recruit();
                }
                recruits.forEach(Runnable::run);
                if (lane == null || seat == null) {
                    return;
                }
                lane.serve(seat::shouldYield);
                Thread.interrupted();
            }
        }

        /** One worker stays awake for a moment, which spares the next small call the cost of waking it. */
        private boolean spinForWork() {
            if (!isQuiet() || !workSpin.isPromising() || !spinning.compareAndSet(false, true)) {
                return false;
            }
            boolean found = workSpin.until(() -> wanted > 0);
            spinning.set(false);
            return found;
        }

        /** Returns whether the worker is needed again. */
        private boolean rest() {
            synchronized (Dispatcher.this) {
                if (!queue.isEmpty()) {
                    return true;
                }
                searching--;
                if (keepAliveNanos == 0 || resting) {
                    return false;
                }
                called = false;
                idle.addFirst(this);
            }
            long since = System.nanoTime();
            for (long left = keepAliveNanos; ; ) {
                LockSupport.parkNanos(Dispatcher.this, left);
                boolean interrupted = Thread.interrupted();
                if (called) {
                    return true;
                }
                left = keepAliveNanos - (System.nanoTime() - since);
                synchronized (Dispatcher.this) {
                    if (!called && (left <= 0 || resting || interrupted)) {
                        idle.removeLastOccurrence(this);
                        return false;
                    }
                }
            }
        }
    }
}
