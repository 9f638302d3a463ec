package dev.fanout.internal.limit;

import dev.fanout.internal.limit.Waiter.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait at one limit, in a queue for each {@link PermitPool}. Only the first of a queue may take a permit,
 * and it goes to the back for its next one, so calls take turns. No step of a slice looks at more than two queues.
 *
 * <p>Guarded by the limiter's lock, except that the counts may be read without it.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The counts are written under that lock alone.
final class WaitQueues {

    /** The limit's own permits, as opposed to the loans of its slices. */
    final PermitPool main;

    /** The loans that no nested slice is using, and whose first waiter has yet to be invited. */
    private final SequencedSet<PermitPool> freeLoans = new LinkedHashSet<>();

    // Both have the oldest first.
    private final SequencedSet<Waiter> queued = new LinkedHashSet<>();
    private final SequencedSet<Waiter> invited = new LinkedHashSet<>();

    private volatile int size;
    private volatile int late;

    WaitQueues(String limitName) {
        this.main = new PermitPool(limitName);
    }

    int size() {
        return size;
    }

    List<Waiter> toList() {
        return List.copyOf(queued);
    }

    /** Whether any call wants a permit, in a queue or not. */
    boolean hasWaiters() {
        return size > 0 || late > 0;
    }

    boolean hasInvited() {
        return !invited.isEmpty();
    }

    boolean mayTake(Waiter waiter, PermitPool pool) {
        return !pool.lent && (waiter.state == State.LATE || pool.queue.isEmpty() || pool.first() == waiter);
    }

    /** Puts a call at the back of that queue, unless it has a place in it already. */
    void block(Waiter waiter, PermitPool pool, long now) {
        if (waiter.queuedFor != pool) {
            remove(waiter, State.IDLE);
            waiter.queuedFor = pool;
            waiter.queuedAt = now;
            pool.queue.add(waiter);
            queued.add(waiter);
            size++;
        }
        invited.remove(waiter);
        waiter.state = State.BLOCKED;
        waiter.permitsInARow = 0;
        updateFreeLoans(pool);
    }

    /** Takes a call out of its queue, if it is in one, and leaves it in that state. */
    void remove(Waiter waiter, State state) {
        if ((state == State.LATE) != (waiter.state == State.LATE)) {
            late += state == State.LATE ? 1 : -1;
        }
        waiter.state = state;
        PermitPool pool = waiter.queuedFor;
        if (pool != null) {
            waiter.queuedFor = null;
            pool.queue.remove(waiter);
            queued.remove(waiter);
            invited.remove(waiter);
            size--;
            updateFreeLoans(pool);
        }
    }

    /** Empties a queue, and returns its calls. */
    List<Waiter> removeAll(PermitPool pool) {
        List<Waiter> waiters = List.copyOf(pool.queue);
        waiters.forEach(waiter -> remove(waiter, State.IDLE));
        return waiters;
    }

    void setLent(PermitPool loan, boolean lent) {
        loan.lent = lent;
        updateFreeLoans(loan);
    }

    private void updateFreeLoans(PermitPool pool) {
        if (pool != main && !pool.lent && firstIfBlocked(pool) != null) {
            freeLoans.add(pool);
        } else {
            freeLoans.remove(pool);
        }
    }

    /**
     * Invites the first call of the main pool and one borrower, if the store would let them start. The limiter calls
     * this again after each acquisition. The one that has waited longer comes first, as a rate may allow only one
     * start.
     */
    List<Waiter> invite(PermitStore store, long now) {
        List<Waiter> waiters = new ArrayList<>(2);
        if (firstIfBlocked(main) != null && store.isReady(false)) {
            waiters.add(inviteFirst(main, now));
        }
        if (!freeLoans.isEmpty() && store.isReady(true)) {
            waiters.add(inviteFirst(freeLoans.getFirst(), now));
        }
        waiters.sort(Comparator.comparingLong(waiter -> waiter.queuedAt - now));
        return waiters;
    }

    private Waiter inviteFirst(PermitPool pool, long now) {
        Waiter first = pool.queue.getFirst();
        first.state = State.INVITED;
        first.invitedAt = now;
        invited.add(first);
        freeLoans.remove(pool);
        return first;
    }

    private static @Nullable Waiter firstIfBlocked(PermitPool pool) {
        Waiter first = pool.first();
        return first != null && first.isBlocked() ? first : null;
    }

    List<Waiter> invitedNoLaterThan(long time) {
        return invited.stream()
                .takeWhile(waiter -> waiter.invitedAt - time <= 0)
                .toList();
    }

    List<Waiter> queuedNoLaterThan(long time) {
        return queued.stream().takeWhile(waiter -> waiter.queuedAt - time <= 0).toList();
    }
}
