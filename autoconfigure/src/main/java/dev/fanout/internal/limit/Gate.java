package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutException;
import dev.fanout.SharedLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One shared limit's queues: one for the store's permits, and one for each permit that nested calls borrow. While
 * calls wait, only the first may take a permit, and it goes to the back for its next one, so calls take turns.
 *
 * <p>A permit is never set aside for a call that has no thread, since every thread may be blocked on nested work that
 * needs that permit. The first in line is only invited, and if it does not come soon, the invitation passes on and the
 * call may jump the queue when it does come.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Volatile counters are written under the lock alone.
public final class Gate implements SharedLimit, PermitStore.Watcher {

    private static final long INVITATION_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final String name;
    private final PermitStore store;
    private final NestingOrder order;
    private final ScheduledExecutorService timer;

    /** By what their calls wait for: this gate or a lender's permit. None is empty. */
    @GuardedBy("this")
    private final Map<Object, Set<Turn>> queues = new HashMap<>();

    @GuardedBy("this")
    private int queued;

    @GuardedBy("this")
    private int inFlight;

    @GuardedBy("this")
    private boolean watchingInvitations;

    /** Null when nobody is queued, the turn when one is, and this gate when several are. */
    private volatile @Nullable Object waiter;

    /** How many calls missed an invitation and have not come since. */
    private volatile int owed;

    Gate(String name, PermitStore store, NestingOrder order, ScheduledExecutorService timer) {
        this.name = name;
        this.store = store;
        this.order = order;
        this.timer = timer;
    }

    public String name() {
        return name;
    }

    /**
     * Admits a call that runs inside the slice holding {@code ancestor}, if any.
     *
     * @throws FanOutException if other calls nest the same limits the other way round
     */
    public Turn join(@Nullable Permit ancestor, Turn.Owner owner) {
        Turn turn = new Turn(this, ancestor, owner);
        String conflict = ancestor == null ? null : order.enter(turn, sourceFor(turn));
        if (conflict != null) {
            throw new FanOutException("A call was refused because " + conflict);
        }
        return turn;
    }

    @Nullable
    Permit tryAcquire(Turn turn) {
        Permit permit;
        boolean wasBlocked;
        String conflict = null;
        synchronized (this) {
            if (turn.left) {
                return null;
            }
            wasBlocked = turn.blocked;
            Object source = sourceFor(turn);
            permit = mayTake(turn, source) ? take(turn, source) : null;
            setOwed(turn, false);
            if (permit == null) {
                enqueue(turn, source);
                // A call that outlives its lender comes to wait for something else than it did when it joined.
                conflict = turn.ancestor == null ? null : order.enter(turn, source);
            } else {
                dequeue(turn);
            }
        }
        if (conflict != null) {
            refuseOrder(turn, conflict);
        } else if (permit != null && wasBlocked) {
            turn.owner.wake();
        }
        changed();
        return permit;
    }

    /** Returns the permit of the nearest running ancestor on this limit, or else this gate. */
    private Object sourceFor(Turn turn) {
        Permit permit = turn.ancestor;
        while (permit != null && (permit.turn.gate != this || permit.finished)) {
            permit = permit.outer();
        }
        return permit != null && isBounded() ? permit : this;
    }

    @GuardedBy("this")
    private boolean mayTake(Turn turn, Object source) {
        Set<Turn> queue = waiter == null ? null : queues.get(source);
        return queue == null || turn.owed || first(queue) == turn;
    }

    @GuardedBy("this")
    private @Nullable Permit take(Turn turn, Object source) {
        Permit lender = source instanceof Permit permit ? permit : null;
        PermitStore.Lease lease = lender != null && lender.lent ? null : store.tryAcquire(lender != null);
        if (lease == null) {
            return null;
        }
        if (lender == null) {
            inFlight++;
        } else {
            lender.lent = true;
        }
        return new Permit(turn, lease, lender);
    }

    boolean isBounded() {
        return store.concurrency() != PermitStore.UNBOUNDED;
    }

    boolean isClustered() {
        return store.isClustered();
    }

    boolean allowsReuse(Turn turn) {
        Object waiting = waiter;
        return (waiting == null || waiting == turn) && store.allowsReuse();
    }

    void release(Permit permit) {
        synchronized (this) {
            permit.finished = true;
            for (Permit free = permit; free != null && free.finished && !free.lent; free = free.lender) {
                free.lease.release();
                if (free.lender == null) {
                    inFlight--;
                } else {
                    free.lender.lent = false;
                }
            }
        }
        changed();
    }

    void leave(Turn turn) {
        synchronized (this) {
            turn.left = true;
            setOwed(turn, false);
            dequeue(turn);
        }
        if (turn.ancestor != null) {
            order.exit(turn);
        }
        changed();
    }

    @Override
    public boolean hasWaiters() {
        return waiter != null || owed > 0;
    }

    @Override
    public void changed() {
        boolean again = true;
        while (again && waiter != null) {
            again = false;
            for (Turn turn : invite()) {
                if (!turn.owner.wake()) {
                    passOver(turn);
                    again = true;
                }
            }
        }
    }

    /** Returns the calls to wake, longest waiting first, as they may all be after one start under the rate. */
    private synchronized List<Turn> invite() {
        List<Turn> invited = new ArrayList<>();
        List<Turn> misplaced = new ArrayList<>();
        queues.forEach((source, queue) -> {
            Turn first = first(queue);
            if (source instanceof Permit lender && (lender.finished || !isBounded())) {
                misplaced.addAll(queue);
            } else if (first.blocked && isReady(source)) {
                first.blocked = false;
                first.invitedAt = System.nanoTime();
                invited.add(first);
            }
        });
        if (!invited.isEmpty()) {
            watchInvitations();
        }
        for (Turn turn : misplaced) {
            dequeue(turn);
            invited.add(turn);
        }
        invited.sort(Comparator.comparingLong(turn -> turn.waitingSince));
        return invited;
    }

    private boolean isReady(Object source) {
        return source instanceof Permit lender ? !lender.lent && store.isReady(true) : store.isReady(false);
    }

    @GuardedBy("this")
    private void watchInvitations() {
        if (!watchingInvitations) {
            watchingInvitations = true;
            Future<?> unused = timer.schedule(this::expireInvitations, INVITATION_NANOS, TimeUnit.NANOSECONDS);
        }
    }

    private void expireInvitations() {
        synchronized (this) {
            watchingInvitations = false;
            long now = System.nanoTime();
            for (Turn first : queues.values().stream().map(Gate::first).toList()) {
                if (!first.blocked && now - first.invitedAt < INVITATION_NANOS) {
                    watchInvitations();
                } else if (!first.blocked) {
                    setOwed(first, true);
                    dequeue(first);
                }
            }
        }
        changed();
    }

    /** A turn that is blocked again has queued anew since its invitation, and keeps that place. */
    private synchronized void passOver(Turn turn) {
        if (!turn.blocked) {
            dequeue(turn);
        }
    }

    @Override
    public void unavailable(Duration patience, Throwable cause) {
        List<Turn> overdue;
        synchronized (this) {
            long now = System.nanoTime();
            overdue = queues.values().stream()
                    .flatMap(Set::stream)
                    .filter(turn -> now - turn.waitingSince >= patience.toNanos())
                    .toList();
        }
        String reason = "the shared limit '" + name + "' could not be reached for " + patience.toMillis()
                + " ms; check the connection to Redis, or raise fanout.limits." + name + ".cluster-timeout";
        overdue.forEach(turn -> turn.owner.refuse(reason, cause));
    }

    @Override
    public List<String> outerLimits() {
        return order.outerLimitsOf(this);
    }

    @Override
    public void nestedElsewhere(List<String> outerLimits) {
        order.enterElsewhere(outerLimits, this).forEach(Gate::refuseOrder);
    }

    private static void refuseOrder(Turn turn, String conflict) {
        turn.owner.refuse(conflict, new FanOutException("Shared limits are nested in opposite orders"));
    }

    @GuardedBy("this")
    private void enqueue(Turn turn, Object source) {
        if (turn.queuedFor != source) {
            dequeue(turn);
            queues.computeIfAbsent(source, key -> new LinkedHashSet<>()).add(turn);
            turn.queuedFor = source;
            turn.waitingSince = System.nanoTime();
            waiter = ++queued == 1 ? turn : this;
        }
        turn.blocked = true;
    }

    @GuardedBy("this")
    private void dequeue(Turn turn) {
        Object source = turn.queuedFor;
        if (source == null) {
            return;
        }
        turn.queuedFor = null;
        turn.blocked = false;
        Set<Turn> queue = Objects.requireNonNull(queues.get(source));
        queue.remove(turn);
        if (queue.isEmpty()) {
            queues.remove(source);
        }
        if (--queued < 2) {
            waiter = queued == 0 ? null : first(queues.values().iterator().next());
        }
    }

    @GuardedBy("this")
    private void setOwed(Turn turn, boolean isOwed) {
        if (turn.owed != isOwed) {
            turn.owed = isOwed;
            owed += isOwed ? 1 : -1;
        }
    }

    private static Turn first(Set<Turn> queue) {
        return queue.iterator().next();
    }

    @Override
    public int concurrency() {
        return store.concurrency();
    }

    @Override
    public void setConcurrency(int concurrency) {
        if (concurrency < 1) {
            throw new IllegalArgumentException(
                    "The concurrency of shared limit '" + name + "' must be at least 1, but was " + concurrency);
        }
        store.setConcurrency(concurrency);
        changed();
    }

    @Override
    public synchronized int inFlight() {
        return inFlight;
    }

    @Override
    public synchronized int waiting() {
        return queued;
    }

    @Override
    public void pause(Duration duration) {
        // A Retry-After date that has already passed gives a negative duration.
        if (!duration.isNegative() && !duration.isZero()) {
            store.pause(duration);
        }
    }

    void rest() {
        store.rest();
    }
}
