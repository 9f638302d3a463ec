package dev.fanout.internal.limit;

import dev.fanout.internal.limit.Waiter.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait at one limit, in a queue for each {@link Supply}. Only the first of a queue may take a permit,
 * and it goes to the back for its next one, so calls take turns. No step of a slice looks at more than two queues.
 *
 * <p>Guarded by the limiter's lock, except that the counts may be read without it.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The counts are written under that lock alone.
final class WaitQueues {

    /** The limit's own permits. */
    final Supply own;

    /** The lent permits that are free, and whose first waiter has yet to be invited. */
    private final Set<Supply> freeLoans = new LinkedHashSet<>();

    // Both have the oldest first.
    private final Set<Waiter> queued = new LinkedHashSet<>();
    private final Set<Waiter> invited = new LinkedHashSet<>();

    private volatile int size;
    private volatile int late;

    WaitQueues(String limitName) {
        this.own = new Supply(limitName);
    }

    int size() {
        return size;
    }

    /** Whether any call wants a permit, in a queue or not. */
    boolean hasWaiters() {
        return size > 0 || late > 0;
    }

    boolean hasInvited() {
        return !invited.isEmpty();
    }

    boolean mayTake(Waiter waiter, Supply supply) {
        return !supply.lent && (waiter.state == State.LATE || supply.queue.isEmpty() || supply.first() == waiter);
    }

    /** Puts a call at the back of that queue, unless it has a place in it already. */
    void block(Waiter waiter, Supply supply, long now) {
        if (waiter.queuedFor != supply) {
            remove(waiter, State.IDLE);
            waiter.queuedFor = supply;
            waiter.queuedAt = now;
            supply.queue.add(waiter);
            queued.add(waiter);
            size++;
        }
        invited.remove(waiter);
        waiter.state = State.BLOCKED;
        waiter.permitsInARow = 0;
        updateFreeLoans(supply);
    }

    /** Takes a call out of its queue, if it is in one, and leaves it in that state. */
    void remove(Waiter waiter, State state) {
        if ((state == State.LATE) != (waiter.state == State.LATE)) {
            late += state == State.LATE ? 1 : -1;
        }
        waiter.state = state;
        Supply supply = waiter.queuedFor;
        if (supply != null) {
            waiter.queuedFor = null;
            supply.queue.remove(waiter);
            queued.remove(waiter);
            invited.remove(waiter);
            size--;
            updateFreeLoans(supply);
        }
    }

    /** Empties a queue, and returns its calls. */
    List<Waiter> removeAll(Supply supply) {
        List<Waiter> waiters = List.copyOf(supply.queue);
        waiters.forEach(waiter -> remove(waiter, State.IDLE));
        return waiters;
    }

    void setLent(Supply loan, boolean lent) {
        loan.lent = lent;
        updateFreeLoans(loan);
    }

    private void updateFreeLoans(Supply supply) {
        if (supply != own && !supply.lent && firstIfBlocked(supply) != null) {
            freeLoans.add(supply);
        } else {
            freeLoans.remove(supply);
        }
    }

    /**
     * Invites the first call for the limit's own permits and one borrower, if the store would let them start. Each leads
     * to the next invitation when it comes. The longer waiting is first, as a rate may have one start for both.
     */
    List<Waiter> invite(PermitStore store, long now) {
        List<Waiter> waiters = new ArrayList<>(2);
        if (firstIfBlocked(own) != null && store.isReady(false)) {
            waiters.add(inviteFirst(own, now));
        }
        if (!freeLoans.isEmpty() && store.isReady(true)) {
            waiters.add(inviteFirst(freeLoans.iterator().next(), now));
        }
        waiters.sort(Comparator.comparingLong(waiter -> waiter.queuedAt - now));
        return waiters;
    }

    private Waiter inviteFirst(Supply supply, long now) {
        Waiter first = supply.queue.iterator().next();
        first.state = State.INVITED;
        first.invitedAt = now;
        invited.add(first);
        freeLoans.remove(supply);
        return first;
    }

    private static @Nullable Waiter firstIfBlocked(Supply supply) {
        Waiter first = supply.first();
        return first != null && first.isBlocked() ? first : null;
    }

    List<Waiter> invitedBy(long time) {
        return invited.stream()
                .takeWhile(waiter -> waiter.invitedAt - time <= 0)
                .toList();
    }

    List<Waiter> queuedBy(long time) {
        return queued.stream().takeWhile(waiter -> waiter.queuedAt - time <= 0).toList();
    }
}
