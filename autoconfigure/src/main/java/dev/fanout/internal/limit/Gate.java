package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.SharedLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One shared limit's queue. While calls wait, only the first may take a permit, and it goes to the back for its next
 * one, so calls take turns.
 *
 * <p>A permit is never set aside for a call that has no thread, since every thread may be blocked on nested work that
 * needs that permit. The first in line is only invited, and if it does not come soon, the invitation passes on and the
 * call may jump the queue when it does come. Calls that borrow an ancestor's permit wait apart from the queue.
 */
public final class Gate implements SharedLimit, PermitStore.Watcher {

    private static final long INVITATION_MILLIS = 5;

    private final String name;
    private final PermitStore store;
    private final NestingOrder order;
    private final ScheduledExecutorService timer;

    @GuardedBy("this")
    private final Set<Turn> queue = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<Turn> borrowers = new LinkedHashSet<>();

    @GuardedBy("this")
    private int inFlight;

    @GuardedBy("this")
    private long invitations;

    @GuardedBy("this")
    private boolean watchingInvitation;

    /** Null when nobody waits, the turn when one does, and this gate when several do. */
    private volatile @Nullable Object waiter;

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
        return new Turn(this, ancestor, owner, ancestor == null ? List.of() : order.enter(ancestor, this));
    }

    @Nullable
    Permit tryAcquire(Turn turn) {
        Permit permit;
        boolean wasBlocked;
        synchronized (this) {
            if (turn.left) {
                return null;
            }
            wasBlocked = turn.blocked;
            Permit lender = lenderFor(turn);
            permit = lender == null ? acquire(turn) : borrow(turn, lender);
            if (permit == null) {
                block(turn, lender == null ? queue : borrowers);
            } else {
                unblock(turn);
            }
        }
        if (permit != null && wasBlocked) {
            turn.owner.wake();
        }
        changed();
        return permit;
    }

    @GuardedBy("this")
    private @Nullable Permit acquire(Turn turn) {
        Turn first = first();
        PermitStore.Lease lease = first == null || first == turn || turn.owed ? store.tryAcquire(false) : null;
        turn.owed = false;
        if (lease == null) {
            return null;
        }
        inFlight++;
        return new Permit(turn, lease, null);
    }

    @GuardedBy("this")
    private @Nullable Permit borrow(Turn turn, Permit lender) {
        PermitStore.Lease lease = lender.lent ? null : store.tryAcquire(true);
        if (lease == null) {
            return null;
        }
        lender.lent = true;
        return new Permit(turn, lease, lender);
    }

    @GuardedBy("this")
    private @Nullable Permit lenderFor(Turn turn) {
        Permit permit = turn.ancestor;
        while (permit != null && (permit.turn.gate != this || permit.finished)) {
            permit = permit.outer();
        }
        return permit != null && isBounded() ? permit : null;
    }

    boolean isBounded() {
        return store.concurrency() != PermitStore.UNBOUNDED;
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

    void leave(Turn turn, List<NestingOrder.Edge> edges) {
        synchronized (this) {
            turn.left = true;
            unblock(turn);
        }
        order.exit(edges);
        changed();
    }

    @Override
    public void changed() {
        if (waiter == null) {
            return;
        }
        readyBorrowers().forEach(turn -> turn.owner.wake());
        for (Turn turn = invite(); turn != null && !turn.owner.wake(); turn = invite()) {
            passOver(turn);
        }
    }

    private synchronized List<Turn> readyBorrowers() {
        if (borrowers.isEmpty()) {
            return List.of();
        }
        List<Turn> ready = new ArrayList<>();
        for (Turn turn : List.copyOf(borrowers)) {
            Permit lender = lenderFor(turn);
            if (lender == null || (!lender.lent && store.isReady(true))) {
                unblock(turn);
                ready.add(turn);
            }
        }
        return ready;
    }

    private synchronized @Nullable Turn invite() {
        Turn first = first();
        if (first == null || !first.blocked || !store.isReady(false)) {
            return null;
        }
        first.blocked = false;
        invitations++;
        if (!watchingInvitation) {
            watchInvitation();
        }
        return first;
    }

    @GuardedBy("this")
    private void watchInvitation() {
        long watched = invitations;
        watchingInvitation = true;
        Future<?> unused = timer.schedule(() -> expireInvitation(watched), INVITATION_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void expireInvitation(long watched) {
        synchronized (this) {
            watchingInvitation = false;
            Turn first = first();
            if (first == null || first.blocked) {
                return;
            }
            if (invitations != watched) {
                watchInvitation();
                return;
            }
            first.owed = true;
            unblock(first);
        }
        changed();
    }

    /** A turn that is blocked again has queued anew since its invitation, and keeps that place. */
    private synchronized void passOver(Turn turn) {
        if (!turn.blocked) {
            unblock(turn);
        }
    }

    @Override
    public void unavailable(Duration patience, Throwable cause) {
        List<Turn> overdue;
        synchronized (this) {
            long now = System.nanoTime();
            overdue = Stream.concat(queue.stream(), borrowers.stream())
                    .filter(turn -> now - turn.waitingSince >= patience.toNanos())
                    .toList();
        }
        String reason = "the shared limit '" + name + "' could not be reached for " + patience.toMillis()
                + " ms; check the connection to Redis, or raise fanout.limits." + name + ".cluster-timeout";
        overdue.forEach(turn -> turn.owner.refuse(reason, cause));
    }

    @GuardedBy("this")
    private void block(Turn turn, Set<Turn> among) {
        (among == queue ? borrowers : queue).remove(turn);
        if (among.add(turn)) {
            turn.waitingSince = System.nanoTime();
        }
        turn.blocked = true;
        publishWaiter();
    }

    @GuardedBy("this")
    private void unblock(Turn turn) {
        turn.blocked = false;
        if (waiter != null && (queue.remove(turn) || borrowers.remove(turn))) {
            publishWaiter();
        }
    }

    @GuardedBy("this")
    private void publishWaiter() {
        waiter = queue.size() > 1 || !borrowers.isEmpty() ? this : first();
    }

    @GuardedBy("this")
    private @Nullable Turn first() {
        return queue.isEmpty() ? null : queue.iterator().next();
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
        return queue.size() + borrowers.size();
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
