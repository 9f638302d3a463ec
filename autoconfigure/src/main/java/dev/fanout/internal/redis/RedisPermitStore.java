package dev.fanout.internal.redis;

import dev.fanout.SharedLimits;
import dev.fanout.internal.limit.Alarm;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.redis.SyncScript.Reply;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A limit that holds across every instance that shares a Redis.
 *
 * <p>Slices start from what Redis has granted this instance. A <em>sync</em> tells Redis what the instance holds and
 * wants, and so renews its lease. One is under way at a time, on this store's own thread and outside its lock, and takes
 * along all that has happened since the last. The lock guards {@link Permits} and {@link Starts} too. Every change ends
 * in {@link #syncIfDue}, which works out from the state alone whether to sync and when to look again. The watcher is told
 * outside the lock and on the timer, where the engine runs no user code.
 */
public final class RedisPermitStore implements PermitStore {

    private static final Logger logger = LoggerFactory.getLogger(SharedLimits.class);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long REUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final ScriptRunner redis;
    private final ClusterLimit limit;
    private final ScheduledExecutorService timer;
    private final Executor sender;
    private final long heartbeat;
    private final SyncScript script;
    private final Permits permits = new Permits();
    private final Starts starts;
    private final Alarm alarm;

    /**
     * The right to start the next slice under the weight rate, which is a permit that the cluster has one of. A slice's
     * weight is known only once it has the turn, and goes back to Redis with it, under a number so that it counts once.
     */
    private final Permits turns = new Permits();

    private long weighedTurns;
    private double weight;

    private volatile @Nullable Watcher watcher;
    private volatile int concurrency;
    private long pausedUntil = System.nanoTime();

    /** The calls of {@link #setConcurrency} and {@link #pause} that Redis has yet to confirm, as fields of a request. */
    private final Map<String, Object> changes = new HashMap<>();

    // What the limiter was last denied, and since when it has been denied a permit.
    private boolean permitAsked;
    private boolean borrowingAsked;
    private long askedAt;

    /**
     * While slices keep ending and Redis keeps answering that this instance is within its share, a permit passes straight
     * to the next slice and the sync follows. So a round trip is not added to each short slice.
     */
    private long reuseUntil = System.nanoTime();

    private long busyUntil = System.nanoTime();

    private boolean syncing;
    private @Nullable Thread waitingForReply;
    private long syncAt = System.nanoTime();
    private long sentAt;
    private long trustedUntil = System.nanoTime();
    private boolean leased;
    private boolean leaveWhenIdle;

    /** Why Redis counts as out of reach, if it does, and when the first request without a reply was sent. */
    private @Nullable Throwable failure;

    private long failingSince;
    private final AtomicBoolean warned = new AtomicBoolean();

    public RedisPermitStore(ScriptRunner redis, ClusterLimit limit, ScheduledExecutorService timer) {
        this.redis = redis;
        this.limit = limit;
        this.timer = timer;
        this.heartbeat = Math.min(
                SECOND / 2,
                Math.min(limit.lease().toNanos() / 6, limit.timeout().toNanos() / 4));
        this.script = new SyncScript(redis, limit);
        this.starts = new Starts(limit.rate());
        this.alarm = new Alarm(timer, System::nanoTime, this::onAlarm);
        this.concurrency = limit.concurrency();
        this.sender = new ThreadPoolExecutor(0, 1, 2, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
            Thread thread = Thread.ofPlatform()
                    .name("FanoutRedis-" + limit.name())
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .unstarted(task);
            thread.setContextClassLoader(RedisPermitStore.class.getClassLoader());
            return thread;
        });
    }

    @Override
    public synchronized void watch(Watcher watcher) {
        this.watcher = watcher;
        syncIfDue(System.nanoTime());
    }

    @Override
    public synchronized boolean isReady(boolean borrowing) {
        long now = System.nanoTime();
        permits.dropSpares(now, Permits.MAX_SPARE_AGE);
        if (allowsStarts(now)
                && now - trustedUntil < 0
                && (borrowing || (permits.hasSpare(now) && permits.inUse() < concurrency))
                && starts.isReady(now)
                && (limit.weightRate() == null || turns.hasSpare(now))) {
            return true;
        }
        borrowingAsked |= borrowing;
        askedAt = permitAsked ? askedAt : now;
        permitAsked |= !borrowing;
        syncIfDue(now);
        return false;
    }

    @Override
    public synchronized @Nullable Lease tryAcquire(boolean borrowing) {
        if (!isReady(borrowing)) {
            return null;
        }
        starts.take(System.nanoTime());
        if (borrowing) {
            borrowingAsked = false;
        } else {
            permitAsked = false;
            permits.take();
        }
        if (limit.weightRate() == null) {
            return () -> release(borrowing);
        }
        turns.take();
        long number = weighedTurns + 1;
        return new Lease() {
            @Override
            public void start(double weight) {
                recordWeight(number, weight);
            }

            @Override
            public void release() {
                recordWeight(number, 0);
                RedisPermitStore.this.release(borrowing);
            }
        };
    }

    private synchronized void recordWeight(long number, double weight) {
        if (number > weighedTurns) {
            this.weighedTurns = number;
            this.weight = Math.min(weight, Float.MAX_VALUE);
            turns.release();
            syncIfDue(System.nanoTime());
        }
    }

    private synchronized void release(boolean borrowing) {
        if (!borrowing) {
            long now = System.nanoTime();
            permits.release();
            boolean busy = permits.inUse() > 0 || limiter().hasWaiters();
            busyUntil = busy ? now + REUSE_NANOS : now;
            if (now - reuseUntil < 0 && busy) {
                permits.reuse(now);
                syncAt = now + Math.min(syncAt - now, Permits.MAX_IDLE_SPARE_AGE);
            } else {
                reuseUntil = now;
            }
            syncIfDue(now);
        }
    }

    @Override
    public boolean allowsReuse() {
        return false;
    }

    @Override
    public boolean isClustered() {
        return true;
    }

    @Override
    public int concurrency() {
        return concurrency;
    }

    @Override
    public synchronized void setConcurrency(int concurrency) {
        this.concurrency = concurrency;
        changes.put("concurrency", concurrency);
        syncIfDue(System.nanoTime());
    }

    @Override
    public synchronized void pause(Duration duration) {
        long now = System.nanoTime();
        long nanos = Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 4);
        pausedUntil = now + Math.max(pausedUntil - now, nanos);
        changes.put("pausing", pausedUntil);
        syncIfDue(now);
    }

    /** Waits a moment for the lease to go back, as the client is about to be shut down. */
    @Override
    public synchronized void releaseResources() {
        leaveWhenIdle = true;
        syncIfDue(System.nanoTime());
        long deadline = System.nanoTime() + SECOND;
        try {
            while (syncing && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void resume() {
        leaveWhenIdle = false;
        syncIfDue(System.nanoTime());
    }

    private boolean allowsStarts(long now) {
        return failure == null && now - pausedUntil >= 0;
    }

    private boolean isIdle() {
        return !permitAsked && !borrowingAsked && permits.held() == 0 && turns.held() == 0;
    }

    private boolean wantsPermit(long now) {
        return allowsStarts(now) && permitAsked && !permits.hasSpare(now) && permits.inUse() < concurrency;
    }

    private boolean hasPermit(long now) {
        return allowsStarts(now) && (borrowingAsked || (permitAsked && permits.hasSpare(now)));
    }

    /** The turn comes last, as the whole cluster waits while an instance has it. */
    private boolean wantsTurn(long now) {
        return limit.weightRate() != null && turns.held() == 0 && starts.isReady(now);
    }

    private void syncIfDue(long now) {
        long maxAge = limiter().hasWaiters() ? Permits.MAX_SPARE_AGE : leaveWhenIdle ? 0 : Permits.MAX_IDLE_SPARE_AGE;
        wakeIn(now, permits.dropSpares(now, maxAge));
        wakeIn(now, turns.dropSpares(now, maxAge));
        if (permitAsked || borrowingAsked) {
            wakeIn(now, pausedUntil - now);
            wakeIn(now, starts.changesIn(now));
        }
        boolean leaving = leaveWhenIdle && isIdle();
        if ((isIdle() && redis.isClosed()) || (leaving && changes.isEmpty() && (!leased || failure != null))) {
            return;
        }
        boolean hasChanges = leaving
                || !changes.isEmpty()
                || permits.needsSync(wantsPermit(now))
                || turns.needsSync(hasPermit(now) && wantsTurn(now))
                || (hasPermit(now) && starts.wanted(now) > 0);
        // After a failure the next sync waits for the heartbeat, so that a refusing server is not hammered.
        if (!syncing && (now - syncAt >= 0 || (hasChanges && failure == null))) {
            sentAt = now;
            failingSince = failure == null ? now : failingSince;
            syncing = true;
            sender.execute(this::sync);
        }
        wakeIn(now, syncing ? heartbeat : syncAt - now);
    }

    private void sync() {
        try {
            Map<String, Object> request = nextRequest();
            Reply reply = script.send(request, outerLimitsIfStuck());
            receive(request, reply);
            if (reply.forgotten()) {
                logger.warn("Shared limit '{}' had lost its lease in Redis, and has restored it", limit.name());
            }
            if (!reply.outerLimits().isEmpty()) {
                timer.execute(() -> limiter().nestedElsewhere(reply.outerLimits()));
            }
        } catch (RuntimeException | TimeoutException | LinkageError cause) {
            fail(cause);
        }
        timer.execute(this::tellLimiter);
    }

    private synchronized Map<String, Object> nextRequest() {
        long now = System.nanoTime();
        boolean leaving = leaveWhenIdle && isIdle();
        boolean mayStart = wantsPermit(now) || hasPermit(now);
        Map<String, Object> request = new HashMap<>(changes);
        request.put("pause", Math.max(0, pausedUntil - now) / 1e6);
        request.put("permits", permits.claim(wantsPermit(now), allowsStarts(now) && !leaving ? concurrency : 0));
        request.put("hasPermit", hasPermit(now));
        request.put("starts", mayStart ? starts.wanted(now) : 0);
        request.put("turns", turns.claim(true, mayStart && wantsTurn(now) ? 1 : 0));
        request.put("weighed", weighedTurns);
        request.put("weight", weight);
        if (leaving) {
            request.put("leaving", true);
        }
        waitingForReply = Thread.currentThread();
        return request;
    }

    /** Other instances look for a deadlock among these. A limit that still lets slices start is in none. */
    private synchronized List<String> outerLimitsIfStuck() {
        return permitAsked && System.nanoTime() - askedAt > heartbeat
                ? limiter().outerLimits()
                : List.of();
    }

    private synchronized void receive(Map<String, Object> request, Reply reply) throws TimeoutException {
        long now = System.nanoTime();
        if (isOverdue(now)) {
            throw new TimeoutException("Redis took more than half of the lease to answer");
        }
        changes.entrySet().removeAll(request.entrySet());
        concurrency = changes.containsKey("concurrency") ? concurrency : reply.concurrency();
        pausedUntil = now + Math.max(pausedUntil - now, reply.pause());
        starts.receive(reply, now);
        long wait = permits.receive(reply.permits(), now) ? reply.retry() : heartbeat;
        if (turns.receive(reply.turns(), now + reply.turnIn())) {
            wait = Math.min(wait, Math.max(reply.retry(), reply.turnIn() - SyncScript.LEAD));
        }
        reuseUntil = now;
        if (reply.withinShare() && now - busyUntil < 0) {
            reuseUntil += REUSE_NANOS;
            permits.reuse(now);
        }
        leased = !request.containsKey("leaving");
        trustedUntil = leased ? now + 2 * heartbeat : now;
        failure = null;
        endSync(now, leased ? Math.min(wait, heartbeat) : 0);
    }

    private synchronized void fail(Throwable cause) {
        long now = System.nanoTime();
        failure = isOverdue(now) && failure != null ? failure : cause;
        endSync(now, heartbeat);
    }

    private void endSync(long now, long nextIn) {
        syncing = false;
        waitingForReply = null;
        Thread.interrupted();
        syncAt = now + nextIn;
        if (!limiter().hasWaiters()) {
            permitAsked = false;
            borrowingAsked = false;
        }
        syncIfDue(now);
        notifyAll();
    }

    /** A reply this late is of no use, as the lease that it renews is running out. */
    private boolean isOverdue(long now) {
        return now - sentAt > limit.lease().toNanos() / 2;
    }

    /** Clients wait or retry for up to minutes before they report a failure, so silence counts as one. */
    private void onAlarm() {
        synchronized (this) {
            long now = System.nanoTime();
            // The first request takes longer, as the client may have to connect.
            long patience = leased ? 2 * heartbeat : limit.timeout().toNanos() / 2;
            if (syncing && failure == null && now - sentAt > patience) {
                failure = new TimeoutException("Redis has not answered");
            }
            if (waitingForReply != null && isOverdue(now)) {
                // The next request may get another connection.
                waitingForReply.interrupt();
            }
            syncIfDue(now);
        }
        tellLimiter();
    }

    private void tellLimiter() {
        Throwable cause;
        boolean timedOut;
        synchronized (this) {
            cause = failure;
            timedOut = System.nanoTime() - failingSince >= limit.timeout().toNanos();
        }
        if (cause == null && warned.compareAndSet(true, false)) {
            logger.info("Shared limit '{}' has reached Redis again", limit.name());
        } else if (cause != null && warned.compareAndSet(false, true)) {
            logger.warn("Shared limit '{}' starts nothing until Redis answers: {}", limit.name(), cause.toString());
        }
        if (cause != null && timedOut) {
            limiter().unavailable(limit.timeout(), cause);
        }
        limiter().changed();
    }

    private void wakeIn(long now, long nanos) {
        if (nanos > 0) {
            alarm.runBy(now + nanos);
        }
    }

    private Watcher limiter() {
        return Objects.requireNonNull(watcher);
    }
}
