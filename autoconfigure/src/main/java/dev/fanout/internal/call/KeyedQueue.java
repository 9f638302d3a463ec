package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.outcome.SliceResults;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the earliest slice whose key has room.
 *
 * <p>A slice is looked at only when no earlier one is ready, and a key is forgotten when it has no slice left. So the keys
 * in the table are about as many as the slices in flight, and a look-up stays cheap even if all hashes collide.
 */
final class KeyedQueue implements SliceQueue {

    private final CallSettings.Keys keys;
    private final SliceResults slices;

    /** The keys of the released slices that have not been looked at, starting at {@link #firstUnseen}. */
    @GuardedBy("this")
    private final Queue<Key> unseen = new ArrayDeque<>();

    @GuardedBy("this")
    private final Map<Key, Line> lines = new HashMap<>();

    /** Slices that have waited for their key, and now have room. */
    @GuardedBy("this")
    private final NavigableMap<Long, Line> ready = new TreeMap<>();

    @GuardedBy("this")
    private final Map<Long, Line> running = new HashMap<>();

    @GuardedBy("this")
    private long firstUnseen;

    @GuardedBy("this")
    private long heldBack;

    @GuardedBy("this")
    private boolean sealed;

    private long released;

    KeyedQueue(CallSettings.Keys keys, SliceResults slices) {
        this.keys = keys;
        this.slices = slices;
    }

    /** Evaluates every key first, outside the lock, so one that throws releases nothing. */
    @Override
    public void release(long end) {
        List<Key> evaluated =
                LongStream.range(released, end).mapToObj(this::keyOf).toList();
        released = end;
        synchronized (this) {
            if (!sealed) {
                unseen.addAll(evaluated);
                findReady();
            }
        }
    }

    /** SpEL's own message may quote the item, so it stays in the cause. */
    private Key keyOf(long slice) {
        try {
            List<@Nullable Object> items =
                    Objects.requireNonNull(slices.rangeOf(slice)).items(slice);
            Object value = items.isEmpty() ? null : keys.ofItem().apply(items.getFirst());
            return new Key(value, Arrays.deepHashCode(new @Nullable Object[] {value}));
        } catch (RuntimeException failure) {
            throw new IllegalArgumentException(
                    "The key expression failed on slice " + slice + " with "
                            + failure.getClass().getName()
                            + ". It must give a key for every item; write #item?.name where an item may be null.",
                    failure);
        }
    }

    @Override
    public synchronized void seal() {
        sealed = true;
    }

    @Override
    public synchronized long claim() {
        findReady();
        Map.Entry<Long, Line> next = ready.pollFirstEntry();
        if (next == null) {
            return NONE;
        }
        running.put(next.getKey(), next.getValue());
        return next.getKey();
    }

    @GuardedBy("this")
    private void findReady() {
        while (ready.isEmpty() && !unseen.isEmpty()) {
            Line line = lines.computeIfAbsent(unseen.remove(), Line::new);
            line.waiting.add(firstUnseen++);
            heldBack++;
            admit(line);
        }
    }

    @GuardedBy("this")
    private void admit(Line line) {
        if (line.admitted < keys.perKey() && !line.waiting.isEmpty()) {
            line.admitted++;
            heldBack--;
            ready.put(line.waiting.remove(), line);
        }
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
    public synchronized long available() {
        return (long) ready.size() + unseen.size();
    }

    @Override
    public synchronized long heldBack() {
        return heldBack;
    }

    @Override
    public synchronized void closeFrom(long slice) {
        sealed = true;
        unseen.clear();
        ready.tailMap(slice).clear();
        for (Line line : lines.values()) {
            while (!line.waiting.isEmpty() && line.waiting.getLast() >= slice) {
                line.waiting.removeLast();
                heldBack--;
            }
        }
    }

    @Override
    public synchronized boolean isExhausted() {
        return sealed && available() == 0 && heldBack == 0;
    }

    @Override
    public synchronized boolean wasClaimed(long slice) {
        return running.containsKey(slice);
    }

    /** The hash is fixed up front, as a slice may change the object that its key came from. */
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

    /** The slices of one key. Those that are admitted are ready or running. */
    private static final class Line {
        final Key key;
        final Deque<Long> waiting = new ArrayDeque<>(1);
        int admitted;

        Line(Key key) {
            this.key = key;
        }
    }
}
