package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.SharedLimit;
import dev.fanout.internal.limit.Waiter.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One shared limit. It gives the store's permits to calls in turn, and lets a nested call borrow its ancestor's.
 *
 * <p>A permit is never reserved for a call that has no thread, since every thread may be blocked on nested work that
 * needs that permit. Instead, the first call in a queue is <em>invited</em>: it is woken, and has to acquire the permit
 * itself. If it has not done so within {@link #INVITATION_NANOS}, the next call is invited. Calls are woken and refused
 * outside the lock.
 */
public final class Limiter implements SharedLimit, PermitStore.Watcher {

    private static final long INVITATION_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long MAX_STALL_CHECK_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration LONG_PAUSE = Duration.ofSeconds(10);
    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final String name;
    private final PermitStore store;
    private final long stallNanos;
    private final NestingOrder order;
    private final LongSupplier clock;
    private final WaitQueues queues;
    private final Alarm invitationAlarm;
    private final Alarm stallAlarm;

    @GuardedBy("this")
    private int inFlight;

    /** The last time that a slice ended or a permit was free while calls were waiting. Stalls are measured from it. */
    @GuardedBy("this")
    private long progressAt;

    @GuardedBy("this")
    private long pauseLoggedAt;

    Limiter(
            String name,
            PermitStore store,
            Duration stallTimeout,
            NestingOrder order,
            ScheduledExecutorService timer,
            LongSupplier clock) {
        this.name = name;
        this.store = store;
        this.stallNanos = TimeUnit.NANOSECONDS.convert(stallTimeout);
        this.order = order;
        this.clock = clock;
        this.queues = new WaitQueues(name);
        this.invitationAlarm = new Alarm(timer, clock, this::expireInvitations);
        this.stallAlarm = new Alarm(timer, clock, this::failStalledCalls);
        this.progressAt = clock.getAsLong();
        this.pauseLoggedAt = progressAt - LONG_PAUSE.toNanos();
        if (store.isClustered()) {
            order.addClusterLimit(queues.main);
        }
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
        PermitSource call = new PermitSource(this, ancestor, owner);
        String conflict = ancestor == null ? null : recordNesting(call);
        if (conflict != null) {
            throw new FanOutException("A call was refused because " + conflict);
        }
        return call;
    }

    /** Notes what a nested call waits for while its ancestors hold their permits, or returns why it must not. */
    private synchronized @Nullable String recordNesting(PermitSource call) {
        Permit lender = lenderOf(call);
        List<NestingOrder.Hold> holds = new ArrayList<>();
        for (Permit outer = call.ancestor; outer != null && outer != lender && isBounded(); outer = outer.outer()) {
            holds.add(new NestingOrder.Hold(outer.pool, outer::isHeld));
        }
        return order.enter(call.waiter, holds, poolOf(lender));
    }

    /** Returns the permit of the call's nearest running ancestor on this limit. */
    private @Nullable Permit lenderOf(PermitSource call) {
        Permit permit = call.ancestor;
        while (permit != null && (permit.call.limiter != this || !permit.isHeld())) {
            permit = permit.outer();
        }
        return permit != null && isBounded() ? permit : null;
    }

    private PermitPool poolOf(@Nullable Permit lender) {
        return lender == null ? queues.main : lender.loanPool();
    }

    private boolean isBounded() {
        return store.concurrency() != PermitStore.UNBOUNDED;
    }

    @Nullable
    Permit tryAcquire(PermitSource call) {
        Waiter waiter = call.waiter;
        Permit permit;
        boolean wasBlocked;
        String conflict = null;
        synchronized (this) {
            wasBlocked = waiter.isBlocked();
            permit = take(call);
            if (permit == null && waiter.state != State.LEFT) {
                long now = clock.getAsLong();
                queues.block(waiter, poolOf(lenderOf(call)), now);
                scheduleStallCheck(now);
                // If its lender has ended since it joined, the call now waits for another pool.
                conflict = call.ancestor == null ? null : recordNesting(call);
            }
        }
        if (conflict != null) {
            refuseOrder(waiter, conflict);
        } else if (permit != null && wasBlocked) {
            waiter.wake();
        }
        changed();
        return permit;
    }

    synchronized @Nullable Permit tryAcquireSpare(PermitSource call) {
        return queues.hasWaiters() ? null : take(call);
    }

    @GuardedBy("this")
    private @Nullable Permit take(PermitSource call) {
        Permit lender = lenderOf(call);
        PermitPool pool = poolOf(lender);
        boolean isNext = call.waiter.state != State.LEFT && queues.mayTake(call.waiter, pool);
        PermitStore.Lease lease = isNext ? store.tryAcquire(lender != null) : null;
        if (lease == null) {
            return null;
        }
        if (lender == null) {
            inFlight++;
        } else {
            queues.setLent(pool, true);
        }
        queues.remove(call.waiter, State.IDLE);
        call.waiter.permitsHeld++;
        call.waiter.permitsInARow++;
        return new Permit(call, lease, pool, lender);
    }

    boolean allowsReuse(PermitSource call) {
        int others = queues.size() - (call.waiter.queuedFor == null ? 0 : 1);
        return others == 0 && store.allowsReuse();
    }

    void release(Permit permit) {
        List<Waiter> borrowers;
        synchronized (this) {
            permit.released = true;
            permit.call.waiter.permitsHeld--;
            if (queues.size() > 0) {
                progressAt = clock.getAsLong();
            }
            borrowers = permit.loan == null ? List.of() : queues.removeAll(permit.loan);
            for (Permit free = permit; free != null && free.released && !free.isLent(); free = free.lender) {
                free.lease.release();
                if (free.lender == null) {
                    inFlight--;
                } else {
                    queues.setLent(free.pool, false);
                }
            }
        }
        // The permit that they were waiting to borrow is gone, so they must ask again.
        borrowers.forEach(Waiter::wake);
        changed();
    }

    void leave(PermitSource call) {
        synchronized (this) {
            queues.remove(call.waiter, State.LEFT);
        }
        if (call.ancestor != null) {
            order.exit(call.waiter);
        }
        changed();
    }

    @Override
    public boolean hasWaiters() {
        return queues.hasWaiters();
    }

    @Override
    public void changed() {
        boolean again = true;
        while (again && queues.size() > 0) {
            again = false;
            for (Waiter waiter : invite()) {
                if (!waiter.wake()) {
                    withdrawInvitation(waiter);
                    again = true;
                }
            }
        }
    }

    /** Returns the calls to wake, which is done outside the lock. */
    private synchronized List<Waiter> invite() {
        long now = clock.getAsLong();
        List<Waiter> invited = queues.invite(store, now);
        if (queues.hasInvited()) {
            invitationAlarm.runBy(now + INVITATION_NANOS);
        }
        return invited;
    }

    /** A call that has queued again since its invitation keeps that place. */
    private synchronized void withdrawInvitation(Waiter waiter) {
        if (waiter.state == State.INVITED) {
            queues.remove(waiter, State.IDLE);
        }
    }

    private void expireInvitations() {
        synchronized (this) {
            queues.invitedNoLaterThan(clock.getAsLong() - INVITATION_NANOS)
                    .forEach(waiter -> queues.remove(waiter, State.LATE));
        }
        changed();
    }

    private void scheduleStallCheck(long now) {
        stallAlarm.runBy(now + Math.min(stallNanos / 4, MAX_STALL_CHECK_NANOS));
    }

    private void failStalledCalls() {
        List<Waiter> stalled = List.of();
        synchronized (this) {
            if (queues.size() == 0) {
                return;
            }
            long now = clock.getAsLong();
            scheduleStallCheck(now);
            if (!isExhausted()) {
                progressAt = now;
            } else if (now - progressAt >= stallNanos) {
                stalled = queues.queuedNoLaterThan(now - stallNanos).stream()
                        .filter(waiter -> waiter.queuedFor == queues.main && waiter.permitsHeld == 0)
                        .toList();
            }
        }
        for (Waiter waiter : stalled) {
            waiter.refuse(
                    "every permit of the shared limit '" + name + "' has been out for " + stallNanos / 1_000_000
                            + " ms. The likely cause is a nested call on that limit from another thread (@Async,"
                            + " thenCompose, subscribeOn), which cannot borrow its slice's permit: make it on the"
                            + " slice's thread, or give it another limit. If slices do take that long, raise"
                            + " fanout.limits." + name + ".stall-timeout",
                    new FanOutException("The shared limit '" + name + "' has stalled"));
        }
    }

    /**
     * Whether every permit is taken. {@code inFlight} misses those of other instances, so a cluster limit also counts
     * as exhausted when its store would start a slice that needs no permit, but not one that needs one.
     */
    @GuardedBy("this")
    private boolean isExhausted() {
        return inFlight >= store.concurrency() || (store.isClustered() && !store.isReady(false) && store.isReady(true));
    }

    @Override
    public void unavailable(Duration timeout, Throwable cause) {
        List<Waiter> overdue;
        synchronized (this) {
            overdue = queues.queuedNoLaterThan(clock.getAsLong() - timeout.toNanos());
        }
        String reason = "the shared limit '" + name + "' could not be reached for " + timeout.toMillis()
                + " ms; check the connection to Redis, or raise fanout.limits." + name + ".cluster-timeout";
        overdue.forEach(waiter -> waiter.refuse(reason, cause));
    }

    @Override
    public List<String> outerLimits() {
        return order.clusterLimitsWaitingFor(queues.main);
    }

    @Override
    public void nestedElsewhere(List<String> outerLimits) {
        order.enterRemote(outerLimits, queues.main).forEach(Limiter::refuseOrder);
    }

    private static void refuseOrder(Waiter waiter, String conflict) {
        waiter.refuse(conflict, new FanOutException("Shared limits are nested in opposite orders"));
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

    /** A call keeps its place until its turn, even if it has stopped or another thread has taken its last slice. */
    @Override
    public int waiting() {
        List<Waiter> queued;
        synchronized (this) {
            queued = queues.toList();
        }
        return (int) queued.stream().filter(Waiter::hasSliceReady).count();
    }

    @Override
    public void pause(Duration duration) {
        // A Retry-After date that has already passed gives a negative duration.
        if (!duration.isNegative() && !duration.isZero()) {
            store.pause(duration);
            if (duration.compareTo(LONG_PAUSE) >= 0 && isTimeToLogPause()) {
                logger.warn("The shared limit '{}' is paused for {} s", name, duration.toSeconds());
            }
        }
    }

    /** Every slice in flight may be refused with the same {@code Retry-After}. */
    private synchronized boolean isTimeToLogPause() {
        long now = clock.getAsLong();
        boolean isTime = now - pauseLoggedAt >= LONG_PAUSE.toNanos();
        pauseLoggedAt = isTime ? now : pauseLoggedAt;
        return isTime;
    }

    void releaseResources() {
        store.releaseResources();
        stallAlarm.runNow();
    }

    void resume() {
        store.resume();
    }
}
