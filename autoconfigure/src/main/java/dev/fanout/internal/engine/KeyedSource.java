package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.job.CallSettings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the earliest slice whose key has room. A key is forgotten when it has no slice left, so an endless input
 * does not pile keys up.
 */
final class KeyedSource implements Source {

    private final LongFunction<@Nullable Object> keyOfSlice;
    private final int perKey;

    @GuardedBy("this")
    private final Map<Key, Line> lines = new HashMap<>();

    @GuardedBy("this")
    private final Queue<Place> ready = new PriorityQueue<>(Comparator.comparingLong(Place::slice));

    @GuardedBy("this")
    private final Map<Long, Line> running = new HashMap<>();

    @GuardedBy("this")
    private long heldBack;

    @GuardedBy("this")
    private boolean sealed;

    @GuardedBy("this")
    private boolean closed;

    private long released;

    KeyedSource(LongFunction<@Nullable Object> keyOfSlice, int perKey) {
        this.keyOfSlice = keyOfSlice;
        this.perKey = perKey;
    }

    static KeyedSource of(CallSettings.Keys keys, Ledger ledger) {
        return new KeyedSource(
                slice -> {
                    List<@Nullable Object> items =
                            Objects.requireNonNull(ledger.page(slice)).items(slice);
                    return items.isEmpty() ? null : keys.ofItem().apply(items.get(0));
                },
                keys.perKey());
    }

    /** Evaluates every key first, outside the lock, so one that throws releases nothing. */
    @Override
    public void release(long end) {
        List<Key> keys = new ArrayList<>();
        for (long slice = released; slice < end; slice++) {
            keys.add(keyOf(slice));
        }
        synchronized (this) {
            for (Key key : keys) {
                Line line = lines.computeIfAbsent(key, Line::new);
                line.waiting.add(released++);
                heldBack++;
                admit(line);
            }
        }
    }

    /** SpEL's own message may quote the item, so it stays in the cause. */
    private Key keyOf(long slice) {
        try {
            Object value = keyOfSlice.apply(slice);
            return new Key(value, Arrays.deepHashCode(new @Nullable Object[] {value}));
        } catch (RuntimeException failure) {
            throw new IllegalArgumentException(
                    "The key expression failed on slice " + slice + " with "
                            + failure.getClass().getName()
                            + ". It must give a key for every item; write #item?.name where an item may be null.",
                    failure);
        }
    }

    @GuardedBy("this")
    private void admit(Line line) {
        if (line.admitted < perKey && !line.waiting.isEmpty()) {
            line.admitted++;
            heldBack--;
            ready.add(new Place(line.waiting.remove(), line));
        }
    }

    @Override
    public synchronized void seal() {
        sealed = true;
    }

    @Override
    public synchronized long claim() {
        Place place = closed ? null : ready.poll();
        if (place == null) {
            return NONE;
        }
        running.put(place.slice(), place.line());
        return place.slice();
    }

    @Override
    public synchronized void finished(long slice) {
        Line line = Objects.requireNonNull(running.remove(slice));
        line.admitted--;
        admit(line);
        if (line.admitted == 0) {
            lines.remove(line.key);
        }
    }

    @Override
    public synchronized long claimed() {
        return released - heldBack - ready.size();
    }

    @Override
    public synchronized long available() {
        return closed ? 0 : ready.size();
    }

    @Override
    public synchronized long heldBack() {
        return heldBack;
    }

    @Override
    public synchronized void close() {
        closed = true;
    }

    @Override
    public synchronized boolean isExhausted() {
        return closed || (sealed && ready.isEmpty() && heldBack == 0);
    }

    @Override
    public synchronized boolean wasClaimed(long slice) {
        return running.containsKey(slice);
    }

    /** The hash is fixed up front, as a slice may change the object that its key came from. Arrays are equal by content. */
    private record Key(@Nullable Object value, int hash) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && Objects.deepEquals(value, key.value);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private record Place(long slice, Line line) {}

    private static final class Line {
        final Key key;
        final Queue<Long> waiting = new ArrayDeque<>(1);
        int admitted;

        Line(Key key) {
            this.key = key;
        }
    }
}
