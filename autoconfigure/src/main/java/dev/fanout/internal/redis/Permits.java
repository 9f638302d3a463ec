package dev.fanout.internal.redis;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RPermitExpirableSemaphore;

/**
 * This instance's part of the semaphore.
 *
 * <p>When a slice ends, its permit is renewed rather than returned: one round trip both proves that Redis is there and
 * hands the permit to the next slice. It goes back once nothing here wants it, or after a tenure if an instance
 * that has fewer does. A slice whose permit Redis has lost runs on <em>uncovered</em>, and gets the next one that is fetched.
 */
final class Permits {

    /** Moving a permit to another instance takes several round trips, so one stays at least this long. */
    private static final long TENURE = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long a permit stays when moving it would make the shares no more even. */
    private static final long LONG_TENURE = TimeUnit.SECONDS.toNanos(2);

    /** Covers the moment between one of a call's slices taking a permit and the next asking for one. */
    private static final long LINGER = TimeUnit.MILLISECONDS.toNanos(10);

    /** Nobody announces a permit whose lease has run out. */
    private static final long POLL = TimeUnit.MILLISECONDS.toNanos(100);

    /** A slice's place under the limit. */
    static final class Claim {
        private @Nullable Held held;
    }

    private static final class Held {
        final String id;
        final long fetchedAt;
        final long generation;
        long renewedAt;
        long spareSince;
        boolean used;
        boolean renewing;

        @Nullable
        Claim claim;

        Held(String id, long fetchedAt, long generation) {
            this.id = id;
            this.fetchedAt = fetchedAt;
            this.generation = generation;
            this.renewedAt = fetchedAt;
        }
    }

    private record Fetched(List<String> ids, boolean mayBePaused) {}

    private final SharedSettings settings;
    private final Contact contact;
    private final RPermitExpirableSemaphore semaphore;
    private final long leaseMillis;
    private final long renewalAge;
    private final Link link;
    private final Notices notices;
    private final Rivals rivals;

    private final Set<Held> held = new HashSet<>();
    private final Deque<Held> spares = new ArrayDeque<>();
    private final Set<Claim> uncovered = new LinkedHashSet<>();
    private long generation;
    private int fetching;

    /** How many to fetch at once. The demand is unknown, so this grows for as long as all that are fetched get used. */
    private int appetite = 1;

    private long wantedAt = System.nanoTime();
    private long freed;
    private long retryAt = System.nanoTime();

    Permits(SharedSettings settings, Contact contact, Duration lease, Link link, Notices notices) {
        this.settings = settings;
        this.contact = contact;
        this.semaphore = settings.semaphore;
        this.leaseMillis = lease.toMillis();
        this.renewalAge = lease.toNanos() / 3;
        this.link = link;
        this.notices = notices;
        this.rivals = new Rivals(Notices.Kind.WANTS_PERMIT, notices, link);
        notices.on(Notices.Kind.FREED, (instance, value) -> noteFreed());
    }

    boolean hasSpare() {
        return !spares.isEmpty();
    }

    /** With no spare, as on a limit that has only a rate, the claim is uncovered. */
    Claim take() {
        Claim claim = new Claim();
        Held permit = spares.poll();
        if (permit == null) {
            uncovered.add(claim);
        } else {
            appetite += permit.used ? 0 : 1;
            cover(claim, permit);
        }
        return claim;
    }

    private static void cover(Claim claim, Held permit) {
        claim.held = permit;
        permit.claim = claim;
        permit.used = true;
    }

    void release(Claim claim) {
        Held permit = claim.held;
        if (permit == null) {
            uncovered.remove(claim);
            return;
        }
        permit.claim = null;
        if (isOwed(permit, System.nanoTime())) {
            giveBack(permit);
        } else {
            renew(permit, this::offer);
        }
    }

    /**
     * Does whatever is due.
     *
     * @param keep whether a call here may yet use a spare
     * @param wanted the most permits to hold while fetching more, or 0 to fetch none
     */
    void advance(long now, boolean keep, int wanted) {
        for (Held spare : List.copyOf(spares)) {
            long idle = now - spare.spareSince;
            if (isOwed(spare, now) || (keep ? idle >= TENURE && rivals.exist(now) : idle >= LINGER)) {
                spares.remove(spare);
                appetite = 1;
                giveBack(spare);
            } else {
                link.wakeAt(keep ? now + TENURE : spare.spareSince + LINGER);
            }
        }
        if (held.size() < wanted && !hasSpare()) {
            wantedAt = now;
            seek(now, wanted);
        } else if (now - wantedAt >= LINGER) {
            rivals.leave();
        } else if (rivals.isQueued()) {
            link.wakeAt(wantedAt + LINGER);
        }
    }

    private void seek(long now, int wanted) {
        if (rivals.areAhead(now, held.size()) || now - retryAt < 0) {
            rivals.queueUp(now, held.size());
            link.wakeAt(now - retryAt < 0 ? retryAt : now + POLL);
        } else {
            int most = Math.min(rivals.exist(now) ? 1 : appetite, wanted - held.size());
            while (fetching < most) {
                fetch();
            }
        }
    }

    private boolean isOwed(Held permit, long now) {
        if (permit.generation != generation) {
            return true;
        }
        int least = rivals.leastHeld(now);
        long tenure = least == 0 || least < held.size() - 1 ? TENURE : LONG_TENURE;
        return least < held.size() && now - permit.fetchedAt >= tenure;
    }

    /** Makes every permit go back after its slice, as the semaphore may now have fewer than are out. */
    void resized() {
        generation++;
        noteFreed();
    }

    /** Renews those that are due, or {@code all} to find out whether Redis still has them. */
    void renewLeases(long now, boolean all) {
        for (Held permit : held) {
            if (!permit.renewing && (all || now - permit.renewedAt >= renewalAge)) {
                permit.renewing = true;
                renew(permit, renewed -> renewed.renewing = false);
            }
        }
    }

    /** Running slices go before rivals and pauses. */
    void coverRunningSlices(int concurrency) {
        while (fetching < Math.min(uncovered.size(), concurrency - held.size())) {
            fetch();
        }
    }

    private void fetch() {
        long sentAt = System.nanoTime();
        long sentIn = generation;
        long freedBefore = freed;
        fetching++;
        link.send(
                this::acquire,
                fetched -> {
                    List<String> ids = fetched.ids();
                    fetching--;
                    if (fetched.mayBePaused()) {
                        contact.doubt();
                    }
                    if (ids.isEmpty()) {
                        appetite = 1;
                        retryAt = freed == freedBefore ? System.nanoTime() + POLL : retryAt;
                    } else {
                        Held permit = new Held(ids.get(0), sentAt, sentIn);
                        held.add(permit);
                        rivals.leave();
                        offer(permit);
                    }
                },
                () -> fetching--);
    }

    /** The permit may come from a semaphore that was just restored, and whose pause this instance has not heard of. */
    private CompletionStage<Fetched> acquire() {
        return semaphore
                .tryAcquireAsync(1, 0, leaseMillis, TimeUnit.MILLISECONDS)
                .thenCompose(ids -> ids.isEmpty()
                        ? CompletableFuture.completedFuture(new Fetched(ids, false))
                        : settings.mayBePaused().thenApply(paused -> new Fetched(ids, paused)));
    }

    /** Finds a use for a permit that Redis has just vouched for. */
    private void offer(Held permit) {
        long now = System.nanoTime();
        if (now - permit.renewedAt >= 2 * renewalAge) {
            // The lease ran while the command was being retried.
            giveBack(permit);
        } else if (uncovered.isEmpty()) {
            permit.spareSince = now;
            spares.add(permit);
        } else {
            Claim claim = uncovered.iterator().next();
            uncovered.remove(claim);
            cover(claim, permit);
        }
    }

    private void renew(Held permit, Consumer<Held> then) {
        long sentAt = System.nanoTime();
        link.send(
                () -> semaphore.updateLeaseTimeAsync(permit.id, leaseMillis, TimeUnit.MILLISECONDS),
                known -> {
                    if (!known) {
                        lose(permit);
                    } else if (held.contains(permit)) {
                        permit.renewedAt = sentAt;
                        then.accept(permit);
                    }
                },
                () -> {
                    permit.renewing = false;
                    if (permit.claim == null) {
                        spares.remove(permit);
                        giveBack(permit);
                    }
                });
    }

    private void lose(Held permit) {
        held.remove(permit);
        spares.remove(permit);
        Claim claim = permit.claim;
        if (claim != null) {
            permit.claim = null;
            claim.held = null;
            uncovered.add(claim);
        }
    }

    /** If this fails, the lease runs out. */
    private void giveBack(Held permit) {
        if (held.remove(permit)) {
            link.send(
                    () -> semaphore.tryReleaseAsync(permit.id),
                    known -> {
                        noteFreed();
                        notices.tell(Notices.Kind.FREED, "");
                    },
                    () -> {});
        }
    }

    private void noteFreed() {
        freed++;
        retryAt = System.nanoTime();
    }
}
