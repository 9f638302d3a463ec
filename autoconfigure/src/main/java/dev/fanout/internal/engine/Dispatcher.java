package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives threads to the calls that can use them. Calls queue here, slices never do.
 *
 * <p>A worker is <em>searching</em>, <em>busy</em> or idle, and the first two never add up to more than
 * {@code max-threads}. A call asks for no more new threads than it has, so workers wake one another in a doubling
 * chain: a call of quick slices is done before most would have woken, and one of slow slices reaches any limit in a
 * few steps. This lock is taken before a crew's, and threads are started and woken outside it.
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
        int demand = call.crew.demand();
        if (demand == 0) {
            return;
        }
        seat.running = call.crew.running();
        seat.ticket = wasQueued ? seat.ticket : tickets++;
        seat.wanted = Math.min(demand, Math.max(1, call.crew.threads()));
        wanted += seat.wanted;
        queue.add(seat);
        if (call.lineage.level() > 0 && call.crew.threads() == 0) {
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
        standIns.remove(seat);
        return true;
    }

    @GuardedBy("this")
    private @Nullable Lane admit(Seat seat) {
        dequeue(seat);
        Lane lane = seat.call.crew.enter();
        seat.served = true;
        requeue(seat);
        return lane;
    }

    /** Returns the threads to start or wake once the lock is released. */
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
        Seat nested = isFull() ? standIns.hire() : null;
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
            return () -> threads.startWorker(new Worker(this, keepAliveNanos), this::workerRefused);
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
        String reason = borrowed && !(refusal instanceof OutOfMemoryError) ? Threads.NONE_LENT : Threads.NONE_CREATED;
        stranded.forEach(seat -> seat.call.refuse(reason, refusal));
    }

    /**
     * A call that gave its thread up can wait for a busy worker, unless that worker may be waiting for it. Any call can
     * wait for a worker that is on its way back from one that is over.
     */
    @GuardedBy("this")
    private boolean expectsThread(Seat seat) {
        boolean nested = seat.call.lineage.level() > 0;
        return seat.call.crew.running() > 0
                || (nested ? isFull() : seat.served && busy > 0)
                || onBorrowedThreads.stream().anyMatch(call -> call.isOver() && call.crew.running() == 0);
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

    // For workers

    /** Takes a worker back from the call that it has left, if any, and gives it a lane in the neediest. */
    @Nullable
    Lane nextLane(Worker worker) {
        Lane lane = null;
        List<Runnable> recruits;
        synchronized (this) {
            if (worker.seat != null) {
                unseat(worker, worker.seat);
            }
            while (lane == null && !queue.isEmpty()) {
                Seat neediest = queue.first();
                lane = admit(neediest);
                if (lane != null) {
                    seat(worker, neediest);
                }
            }
            recruits = recruit();
        }
        recruits.forEach(Runnable::run);
        return lane;
    }

    @GuardedBy("this")
    private void seat(Worker worker, Seat seat) {
        worker.seat = seat;
        searching--;
        busy++;
        if (borrowed) {
            onBorrowedThreads.add(seat.call);
        }
    }

    @GuardedBy("this")
    private void unseat(Worker worker, Seat seat) {
        worker.seat = null;
        searching++;
        busy--;
        onBorrowedThreads.remove(seat.call);
        requeue(seat);
    }

    /** One worker stays awake for a moment, which spares the next small call the cost of waking it. */
    boolean spinForWork() {
        return isQuiet() && workSpin.aloneUntil(() -> wanted > 0);
    }

    /** Returns whether a worker that found nothing to do is to stay. If work has come since, it is called at once. */
    synchronized boolean keeps(Worker worker) {
        worker.called = !queue.isEmpty();
        if (worker.called) {
            return true;
        }
        searching--;
        boolean stays = keepAliveNanos > 0 && !resting;
        if (stays) {
            idle.addFirst(worker);
        }
        return stays;
    }

    /** Lets an idle worker go if it is tired of waiting or the dispatcher rests, unless it has just been called. */
    synchronized boolean retires(Worker worker, boolean tired) {
        return (tired || resting) && idle.removeLastOccurrence(worker);
    }
}
