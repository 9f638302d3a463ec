package dev.fanout.internal.aop;

import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Joiner;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Fails a call whose slices write to an argument that they share and that is not thread-safe.
 *
 * <p>No wrapper could make such writes safe: the parameter may be of a concrete class, and a read followed by a write
 * would still race. So slices get the argument itself, and read it at full speed. Its size is checked after each slice,
 * to stop early, and its contents when the results are combined, which no failure policy skips. A call whose slices all
 * ran on its caller's thread lost nothing, and passes.
 */
final class SharedArguments implements Joiner {

    private static final Class<?>[] NOT_THREAD_SAFE = {
        ArrayList.class, LinkedList.class, ArrayDeque.class, PriorityQueue.class, HashSet.class, TreeSet.class,
        EnumSet.class, HashMap.class, TreeMap.class, EnumMap.class, IdentityHashMap.class, StringBuilder.class
    };

    @SuppressWarnings("ArrayRecordComponent") // Snapshots are never compared.
    private record Snapshot(
            int position,
            Object argument,
            int size,
            @Nullable Object[] contents) {}

    private final List<Snapshot> snapshots;
    private final CallName name;
    private final Joiner results;
    private final Thread caller = Thread.currentThread();
    private volatile boolean leftCallersThread;

    private SharedArguments(List<Snapshot> snapshots, Job job) {
        this.snapshots = snapshots;
        this.name = job.name();
        this.results = job.joiner();
    }

    /** Returns the job itself if its slices cannot overlap, or share no such argument. */
    static Job watch(Job job, Splitter splitter, @Nullable Object[] arguments) {
        CallSettings settings = job.settings();
        if ((settings.mode() != Mode.PARALLEL && settings.limit() == 1)
                || (job.maxSlices() == 1 && settings.hedges() == 0)) {
            return job;
        }
        List<Snapshot> snapshots = null;
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            if (argument != null && splitter.isShared(i) && isNotThreadSafe(argument)) {
                snapshots = snapshots == null ? new ArrayList<>() : snapshots;
                snapshots.add(new Snapshot(i, argument, sizeOf(argument), contentsOf(argument)));
            }
        }
        if (snapshots == null) {
            return job;
        }
        SharedArguments shared = new SharedArguments(snapshots, job);
        return job.with(() -> shared.watch(job.bodies().get()), shared);
    }

    @SuppressWarnings("ReferenceEquality")
    private Job.Body watch(Job.Body body) {
        return slice -> {
            if (!leftCallersThread && Thread.currentThread() != caller) {
                leftCallersThread = true;
            }
            Object result = body.run(slice);
            check(snapshot -> sizeOf(snapshot.argument()) == snapshot.size());
            return result;
        };
    }

    @Override
    public @Nullable Object join(@Nullable Object[] kept) {
        check(snapshot -> Arrays.equals(contentsOf(snapshot.argument()), snapshot.contents()));
        return results.join(kept);
    }

    private void check(Predicate<Snapshot> isUnchanged) {
        for (Snapshot snapshot : snapshots) {
            if (leftCallersThread && !isUnchanged.test(snapshot)) {
                throw new IllegalStateException("The "
                        + snapshot.argument().getClass().getSimpleName()
                        + " at position " + snapshot.position() + " of " + name + " was changed while slices shared"
                        + " it. It is not thread-safe, so writes may have been lost. Return the values instead, pass"
                        + " a thread-safe one, such as Collections.synchronizedList(...), or use @Series.");
            }
        }
    }

    private static boolean isNotThreadSafe(@Nullable Object value) {
        for (Class<?> type : NOT_THREAD_SAFE) {
            if (type.isInstance(value)) {
                return true;
            }
        }
        return false;
    }

    private static int sizeOf(Object container) {
        if (container instanceof StringBuilder text) {
            return text.length();
        }
        return container instanceof Map<?, ?> map ? map.size() : ((Collection<?>) container).size();
    }

    /** A map's values are often the collections that are written to, so their sizes are part of its contents. */
    private static @Nullable Object[] contentsOf(Object container) {
        if (container instanceof Map<?, ?> map) {
            List<@Nullable Object> contents = new ArrayList<>(2 * map.size());
            map.forEach((key, value) -> {
                contents.add(key);
                contents.add(value);
                if (value != null && isNotThreadSafe(value)) {
                    contents.add(sizeOf(value));
                }
            });
            return contents.toArray();
        }
        return container instanceof Collection<?> elements ? elements.toArray() : new Object[] {container.toString()};
    }

    @Override
    public boolean keepsResults() {
        return results.keepsResults();
    }

    @Override
    public @Nullable Object keep(@Nullable Object result) {
        return results.keep(result);
    }

    @Override
    public @Nullable Object restore(@Nullable Object kept) {
        return results.restore(kept);
    }

    @Override
    public boolean endsCall(@Nullable Object kept) {
        return results.endsCall(kept);
    }
}
