package dev.fanout.internal.limit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The calls that wait at one limiter, in a queue for each {@link Supply}. Guarded by the limiter's lock, but for its size. */
@SuppressWarnings("NonAtomicVolatileUpdate") // The size is written under that lock alone.
final class Queues {

    /** None is empty. */
    private final Map<Supply, Set<PermitSource>> bySupply = new HashMap<>();

    private volatile int size;

    /** Puts a call at the back of that queue, unless it has a place in it already. */
    void add(PermitSource turn, Supply supply, long now) {
        if (turn.queuedFor != supply) {
            remove(turn);
            bySupply.computeIfAbsent(supply, key -> new LinkedHashSet<>()).add(turn);
            turn.queuedFor = supply;
            turn.waitingSince = now;
            size++;
        }
        turn.blocked = true;
    }

    void remove(PermitSource turn) {
        Supply supply = turn.queuedFor;
        if (supply == null) {
            return;
        }
        turn.queuedFor = null;
        turn.blocked = false;
        size--;
        Set<PermitSource> queue = Objects.requireNonNull(bySupply.get(supply));
        queue.remove(turn);
        if (queue.isEmpty()) {
            bySupply.remove(supply);
        }
    }

    /** Whether no other call is ahead of this one for that supply. */
    boolean isNext(PermitSource turn, Supply supply) {
        Set<PermitSource> queue = bySupply.get(supply);
        return queue == null || queue.iterator().next() == turn;
    }

    /** Returns the first call of each queue. */
    List<PermitSource> heads() {
        List<PermitSource> heads = new ArrayList<>(bySupply.size());
        bySupply.values().forEach(queue -> heads.add(queue.iterator().next()));
        return heads;
    }

    List<PermitSource> waitingFor(Supply supply) {
        return List.copyOf(bySupply.getOrDefault(supply, Set.of()));
    }

    Stream<PermitSource> all() {
        return bySupply.values().stream().flatMap(Set::stream);
    }

    int size() {
        return size;
    }
}
