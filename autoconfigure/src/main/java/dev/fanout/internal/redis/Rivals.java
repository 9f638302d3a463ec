package dev.fanout.internal.redis;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The other instances that wait for the same thing. Redisson serves whoever asks first, which a busy instance always
 * does, so an instance holds back while another has waited longer. This is a courtesy, and guards nothing.
 */
final class Rivals {

    private static final long REPEAT = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long FORGET = 4 * REPEAT;

    private record Rival(long since, long heardAt) {}

    private final Notices.Kind kind;
    private final Notices notices;
    private final Link link;
    private final Map<String, Rival> rivals = new HashMap<>();

    /** The epoch microsecond since which this instance has waited, or 0. */
    private long since;

    private long toldAt;

    Rivals(Notices.Kind kind, Notices notices, Link link) {
        this.kind = kind;
        this.notices = notices;
        this.link = link;
        notices.on(kind, this::hear);
    }

    private void hear(String instance, long waitingSince) {
        if (waitingSince == 0) {
            rivals.remove(instance);
        } else {
            rivals.put(instance, new Rival(waitingSince, System.nanoTime()));
        }
    }

    boolean exist(long now) {
        rivals.values().removeIf(rival -> now - rival.heardAt() > FORGET);
        return !rivals.isEmpty();
    }

    boolean areAhead(long now) {
        return exist(now) && (since == 0 || rivals.values().stream().anyMatch(rival -> rival.since() < since));
    }

    /** Takes a place among them, or keeps it. */
    void queueUp(long now) {
        if (since == 0 || now - toldAt >= REPEAT) {
            since = since == 0 ? ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) : since;
            toldAt = now;
            notices.tell(kind, since);
        }
        link.wakeAt(toldAt + REPEAT);
    }

    void leave() {
        if (since != 0) {
            since = 0;
            notices.tell(kind, 0);
        }
    }
}
