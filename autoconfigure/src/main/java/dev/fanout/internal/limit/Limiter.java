package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutException;
import dev.fanout.SharedLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One shared limit, which gives out the store's permits and lends nested calls those of their ancestors. While calls
 * wait, only the first may take a permit, and it goes to the back for its next one, so calls take turns.
 *
 * <p>A permit is never set aside for a call that has no thread, since every thread may be blocked on nested work that
 * needs that permit. The first in line is only invited, and if it does not come soon, the invitation passes on and the
 * call may jump the queue when it does come.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The volatile counter is written under the lock alone.
public final class Limiter implements SharedLimit, Supply, PermitStore.Watcher {

    private static final long INVITATION_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final String name;
    private final PermitStore store;
    private final NestingOrder order;
    private final ScheduledExecutorService timer;
    private final LongSupplier clock;
    private final Queues queues = new Queues();

    @GuardedBy("this")
    private int inFlight;

    @GuardedBy("this")
    private boolean watchingInvitations;

    /** How many calls missed an invitation and have not come since. */
    private volatile int owed;

    Limiter(String name, PermitStore store, NestingOrder order, ScheduledExecutorService timer, LongSupplier clock) {
        this.name = name;
        this.store = store;
        this.order = order;
        this.timer = timer;
        this.clock = clock;
    }

    public String name() {
        return name;
    }

    /**
     * Admits a call that runs inside the slice holding {@code ancestor}, if any.
     *
     * @throws FanOutException if other calls nest the same limits the other way round
     */
    public PermitSource join(@Nullable Permit ancestor, PermitSource.Owner owner) {
        PermitSource turn = new PermitSource(this, ancestor, owner);
        String conflict = ancestor == null ? null : order.enter(turn, supplyFor(turn));
        if (conflict != null) {
            throw new FanOutException("A call was refused because " + conflict);
        }
        return turn;
    }

    @Nullable
    Permit tryAcquire(PermitSource turn) {
        Permit permit;
        boolean wasBlocked;
        String conflict = null;
        synchronized (this) {
            if (turn.left) {
                return null;
            }
            wasBlocked = turn.blocked;
            Supply supply = supplyFor(turn);
            permit = turn.owed || queues.isNext(turn, supply) ? take(turn, supply) : null;
            setOwed(turn, false);
            if (permit == null) {
                queues.add(turn, supply, clock.getAsLong());
                // A call that outlives its lender comes to wait for something else than it did when it joined.
                conflict = turn.ancestor == null ? null : order.enter(turn, supply);
            } else {
                queues.remove(turn);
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

    /** Returns the permit of the nearest running ancestor on this limit, or else this limiter. */
    private Supply supplyFor(PermitSource turn) {
        Permit permit = turn.ancestor;
        while (permit != null && (permit.turn.limiter != this || permit.finished)) {
            permit = permit.outer();
        }
        return permit != null && isBounded() ? permit : this;
    }

    @GuardedBy("this")
    private @Nullable Permit take(PermitSource turn, Supply supply) {
        Permit lender = supply instanceof Permit permit ? permit : null;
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

    boolean allowsReuse(PermitSource turn) {
        int others = queues.size() - (turn.queuedFor == null ? 0 : 1);
        return others == 0 && store.allowsReuse();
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

    void leave(PermitSource turn) {
        synchronized (this) {
            turn.left = true;
            setOwed(turn, false);
            queues.remove(turn);
        }
        if (turn.ancestor != null) {
            order.exit(turn);
        }
        changed();
    }

    @Override
    public boolean hasWaiters() {
        return queues.size() > 0 || owed > 0;
    }

    @Override
    public void changed() {
        boolean again = true;
        while (again && queues.size() > 0) {
            again = false;
            for (PermitSource turn : invite()) {
                if (!turn.owner.wake()) {
                    passOver(turn);
                    again = true;
                }
            }
        }
    }

    /** Returns the calls to wake, longest waiting first, as they may all be after one start under the rate. */
    private synchronized List<PermitSource> invite() {
        List<PermitSource> invited = new ArrayList<>();
        for (PermitSource first : queues.heads()) {
            Supply supply = Objects.requireNonNull(first.queuedFor);
            if (supply instanceof Permit lender && (lender.finished || !isBounded())) {
                // There is nothing to borrow any more, so all of them must ask anew.
                List<PermitSource> misplaced = queues.waitingFor(lender);
                misplaced.forEach(queues::remove);
                invited.addAll(misplaced);
            } else if (first.blocked && isReady(supply)) {
                first.blocked = false;
                first.invitedAt = clock.getAsLong();
                invited.add(first);
                watchInvitations();
            }
        }
        invited.sort(Comparator.comparingLong(turn -> turn.waitingSince));
        return invited;
    }

    private boolean isReady(Supply supply) {
        return supply instanceof Permit lender ? !lender.lent && store.isReady(true) : store.isReady(false);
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
            long now = clock.getAsLong();
            for (PermitSource first : queues.heads()) {
                if (!first.blocked && now - first.invitedAt < INVITATION_NANOS) {
                    watchInvitations();
                } else if (!first.blocked) {
                    setOwed(first, true);
                    queues.remove(first);
                }
            }
        }
        changed();
    }

    /** A turn that is blocked again has queued anew since its invitation, and keeps that place. */
    private synchronized void passOver(PermitSource turn) {
        if (!turn.blocked) {
            queues.remove(turn);
        }
    }

    @Override
    public void unavailable(Duration patience, Throwable cause) {
        List<PermitSource> overdue;
        synchronized (this) {
            long now = clock.getAsLong();
            overdue = queues.all()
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
        order.enterElsewhere(outerLimits, this).forEach(Limiter::refuseOrder);
    }

    private static void refuseOrder(PermitSource turn, String conflict) {
        turn.owner.refuse(conflict, new FanOutException("Shared limits are nested in opposite orders"));
    }

    @GuardedBy("this")
    private void setOwed(PermitSource turn, boolean isOwed) {
        if (turn.owed != isOwed) {
            turn.owed = isOwed;
            owed += isOwed ? 1 : -1;
        }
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
    public int waiting() {
        return queues.size();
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
