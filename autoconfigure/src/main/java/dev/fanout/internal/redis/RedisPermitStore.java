package dev.fanout.internal.redis;

import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.limit.Rate;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

/**
 * A limit that holds across every instance that shares a Redis. Redisson's semaphore and rate limiter decide what may
 * start; this fetches from them when a call asks, and tells the limiter when the answer is in.
 *
 * <p>This object's lock guards all of the package's state. Every change ends in {@link #advance}, which works out from
 * the state alone what to send and when to look again, so no event depends on the order of the others.
 */
public final class RedisPermitStore implements PermitStore {

    private static final Duration MAX_HEARTBEAT = Duration.ofMillis(500);
    private static final Duration FAREWELL = Duration.ofSeconds(1);

    private final RedissonClient redisson;
    private final ClusterLimit limit;
    private final long heartbeat;
    private final SharedSettings settings;
    private final Contact contact;
    private final Link link;
    private final Notices notices;
    private final Permits permits;
    private final @Nullable Starts starts;

    /** The cluster's concurrency and pause, applied here first so that Redis is not asked in vain. */
    private final LocalPermitStore room;

    /** Spaces the starts that were fetched together. */
    private final LocalPermitStore pace;

    private volatile @Nullable Watcher watcher;
    private boolean permitAsked;
    private boolean borrowingAsked;
    private int running;
    private long heartbeatAt = System.nanoTime();
    private boolean resting;

    // What Redis has yet to be told.
    private boolean joining = true;
    private boolean resized;
    private boolean paused;
    private long pausedUntil;

    public RedisPermitStore(RedissonClient redisson, ClusterLimit limit, ScheduledExecutorService timer) {
        Rate rate = limit.rate();
        this.redisson = redisson;
        this.limit = limit;
        this.heartbeat = Math.min(
                MAX_HEARTBEAT.toNanos(),
                Math.min(limit.lease().toNanos() / 6, limit.timeout().toNanos() / 4));
        this.settings = new SharedSettings(redisson, limit);
        this.contact = new Contact(limit);
        this.link = new Link(limit.name(), timer, this::handle, contact::failed);
        this.notices = new Notices(redisson.getTopic(limit.key("notices"), StringCodec.INSTANCE), link);
        this.permits = new Permits(settings, contact, limit.lease(), link, notices);
        this.starts = rate == null ? null : new Starts(settings.limiter, Window.of(rate), link, notices);
        this.room = new LocalPermitStore(limit.concurrency(), null, timer);
        this.pace = new LocalPermitStore(UNBOUNDED, rate, timer);
        notices.on(Notices.Kind.CHANGED, (instance, value) -> contact.doubt());
        // Not as part of the event, since the limiter may fail a call and must not do so under this lock.
        notices.on(
                Notices.Kind.NESTED,
                (instance, names) -> timer.execute(
                        () -> limiter().nestedElsewhere(names.lines().toList())));
    }

    @Override
    public synchronized void watch(Watcher watcher) {
        this.watcher = watcher;
        room.watch(watcher);
        pace.watch(watcher);
        advance();
    }

    @Override
    public synchronized boolean isReady(boolean borrowing) {
        long now = System.nanoTime();
        if (contact.isCurrent(now)
                && room.isReady(borrowing)
                && (borrowing || hasPermit())
                && (starts == null || (starts.inStock(now) && pace.isReady(true)))) {
            return true;
        }
        setAsked(borrowing, true);
        advance();
        return false;
    }

    @Override
    public synchronized @Nullable Lease tryAcquire(boolean borrowing) {
        if (!isReady(borrowing)) {
            return null;
        }
        setAsked(borrowing, false);
        Lease local = Objects.requireNonNull(room.tryAcquire(borrowing));
        if (starts != null) {
            starts.take();
            pace.tryAcquire(true);
        }
        if (borrowing) {
            return local;
        }
        Permits.Claim claim = permits.take();
        running++;
        return () -> release(local, claim);
    }

    private synchronized void release(Lease local, Permits.Claim claim) {
        running--;
        local.release();
        permits.release(claim);
        advance();
    }

    private void setAsked(boolean borrowing, boolean asked) {
        if (borrowing) {
            borrowingAsked = asked;
        } else {
            permitAsked = asked;
        }
    }

    private boolean hasPermit() {
        return permits.hasSpare() || concurrency() == UNBOUNDED;
    }

    /** No slice starts without a word from Redis. */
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
        return room.concurrency();
    }

    @Override
    public synchronized void setConcurrency(int concurrency) {
        resize(concurrency);
        resized = true;
        contact.doubt();
        advance();
    }

    private void resize(int concurrency) {
        room.setConcurrency(concurrency);
        permits.resized();
    }

    @Override
    public synchronized void pause(Duration duration) {
        room.pause(duration);
        paused = true;
        pausedUntil = System.nanoTime() + room.nanosOfPause();
        contact.doubt();
        advance();
    }

    /** Waits a moment for permits to go back, as the client is about to be shut down. */
    @Override
    public void rest() {
        room.rest();
        pace.rest();
        synchronized (this) {
            resting = true;
            advance();
            long deadline = System.nanoTime() + FAREWELL.toNanos();
            try {
                while ((!link.isQuiet() || permits.hasSpare()) && deadline - System.nanoTime() > 0) {
                    TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
                }
            } catch (InterruptedException hurry) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private Watcher limiter() {
        return Objects.requireNonNull(watcher);
    }

    private void handle(Runnable event) {
        Watcher limiter = limiter();
        Throwable outage;
        synchronized (this) {
            event.run();
            if (!limiter.hasWaiters()) {
                permitAsked = false;
                borrowingAsked = false;
            }
            advance();
            outage = contact.outage(System.nanoTime());
            notifyAll();
        }
        if (outage != null) {
            limiter.unavailable(limit.timeout(), outage);
        }
        limiter.changed();
    }

    private void advance() {
        long now = System.nanoTime();
        boolean waiting = limiter().hasWaiters();
        boolean inUse = waiting || running > 0 || resized || paused;
        if (inUse || !(resting || redisson.isShuttingDown())) {
            keepInTouch(now);
        } else {
            contact.doubt();
            link.cancelAlarm();
        }
        boolean open = waiting && contact.isCurrent(now) && room.isReady(true);
        boolean wantsPermit = open && permitAsked && room.isReady(false);
        permits.advance(now, open, wantsPermit && concurrency() != UNBOUNDED ? concurrency() : 0);
        if (starts != null) {
            starts.advance(now, (open && borrowingAsked) || (wantsPermit && hasPermit()));
        }
    }

    private void keepInTouch(long now) {
        boolean beat = now - heartbeatAt >= 0;
        if (beat) {
            heartbeatAt = now + heartbeat;
            permits.renewLeases(now, false);
            List<String> outerLimits = limiter().hasWaiters() ? limiter().outerLimits() : List.of();
            if (!outerLimits.isEmpty()) {
                notices.tell(Notices.Kind.NESTED, String.join("\n", outerLimits));
            }
        }
        if (contact.beginExchange(now, beat)) {
            exchange(now);
        }
        link.wakeAt(heartbeatAt);
    }

    private void exchange(long now) {
        long pauseMillis = paused ? Math.max(0, TimeUnit.NANOSECONDS.toMillis(pausedUntil - now)) : 0;
        SharedSettings.Request request = new SharedSettings.Request(joining, concurrency(), resized, pauseMillis);
        resized = false;
        paused = false;
        link.send(
                () -> notices.subscribe().thenCompose(subscribed -> settings.exchange(request)),
                snapshot -> follow(request, snapshot),
                () -> {
                    contact.exchangeFailed();
                    resized |= request.resize() && !redisson.isShuttingDown();
                    paused |= pauseMillis > 0 && !redisson.isShuttingDown();
                });
    }

    private void follow(SharedSettings.Request request, SharedSettings.Snapshot snapshot) {
        contact.exchanged();
        joining = false;
        if (request.joining() || request.resize() || request.pauseMillis() > 0) {
            notices.tell(Notices.Kind.CHANGED, "");
        }
        if (!resized && snapshot.concurrency() != concurrency()) {
            resize(snapshot.concurrency());
        }
        if (snapshot.pauseMillis() > 0) {
            room.pause(Duration.ofMillis(snapshot.pauseMillis()));
            // It may be the pause that follows the loss of all permits, which is much shorter than a lease.
            permits.renewLeases(System.nanoTime(), true);
        }
        Window window = snapshot.window();
        if (starts != null && window != null) {
            starts.follow(window);
        }
        if (concurrency() != UNBOUNDED) {
            permits.coverRunningSlices(concurrency());
        }
    }
}
