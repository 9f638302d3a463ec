package dev.fanout.internal.redis;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The other instances that wait for the same thing. Redisson serves whoever asks first, which a busy instance always
 * does, so an instance holds back for one that has less, or as much and has waited longer. This is a courtesy, and
 * guards nothing.
 */
final class Rivals {

    private static final long REPEAT = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long FORGET = 4 * REPEAT;
    private static final Comparator<Place> NEED =
            Comparator.comparingInt(Place::holds).thenComparingLong(Place::since);

    /** {@code since} is an epoch microsecond, and {@code toldAt} is by this JVM's own clock. */
    private record Place(int holds, long since, long toldAt) {}

    private final Notices.Kind kind;
    private final Notices notices;
    private final Link link;
    private final Map<String, Place> rivals = new HashMap<>();
    private @Nullable Place own;

    Rivals(Notices.Kind kind, Notices notices, Link link) {
        this.kind = kind;
        this.notices = notices;
        this.link = link;
        notices.on(kind, this::hear);
    }

    private void hear(String instance, String place) {
        if (place.isEmpty()) {
            rivals.remove(instance);
        } else {
            String[] parts = place.split(" ", 2);
            rivals.put(instance, new Place(Integer.parseInt(parts[0]), Long.parseLong(parts[1]), System.nanoTime()));
        }
    }

    /** Returns what the neediest of them holds, or {@link Integer#MAX_VALUE} if there is none. */
    int leastHeld(long now) {
        Place first = first(now);
        return first == null ? Integer.MAX_VALUE : first.holds();
    }

    boolean exist(long now) {
        return first(now) != null;
    }

    boolean areAhead(long now, int holds) {
        Place first = first(now);
        return first != null
                && NEED.compare(first, new Place(holds, own == null ? Long.MAX_VALUE : own.since(), now)) < 0;
    }

    private @Nullable Place first(long now) {
        rivals.values().removeIf(rival -> now - rival.toldAt() > FORGET);
        return rivals.values().stream().min(NEED).orElse(null);
    }

    /** Takes a place among them, or keeps it. */
    void queueUp(long now, int holds) {
        Place place = own;
        if (place == null || place.holds() != holds || now - place.toldAt() >= REPEAT) {
            long since = place == null ? ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) : place.since();
            place = new Place(holds, since, now);
            own = place;
            notices.tell(kind, holds + " " + since);
        }
        link.wakeAt(place.toldAt() + REPEAT);
    }

    boolean isQueued() {
        return own != null;
    }

    void leave() {
        if (own != null) {
            own = null;
            notices.tell(kind, "");
        }
    }
}
