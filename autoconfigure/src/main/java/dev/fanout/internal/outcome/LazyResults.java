package dev.fanout.internal.outcome;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Slices;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The results of an input that is read as the call goes, with a range for each slice. A retired slice leaves a count
 * behind, and its result if results are kept. Its items stay only if a report is going to list it.
 */
public final class LazyResults implements SliceResults {

    private static final int MAX_REPORTED = 1_000;

    private final boolean keepsResults;
    private final boolean reportsAll;

    /** Changed under the lock, but read without it, as a worker does for every slice. */
    private final Map<Long, SliceRange> open = new ConcurrentHashMap<>();

    /** The cell of each slice, if results are kept. */
    @GuardedBy("this")
    private final List<@Nullable Object> cells = new ArrayList<>();

    /** The retired slices that a report lists: all, or else the earliest that did not succeed. */
    @GuardedBy("this")
    private final NavigableMap<Long, SliceRange> listed = new TreeMap<>();

    @GuardedBy("this")
    private final Map<Outcome.State, Long> counts = new EnumMap<>(Outcome.State.class);

    @GuardedBy("this")
    private long sliceCount;

    @GuardedBy("this")
    private long itemCount;

    /** Under {@code COLLECT}, the report is the only way to the results, so it lists every slice that has one kept. */
    public LazyResults(boolean keepsResults, FailurePolicy policy) {
        this.keepsResults = keepsResults;
        this.reportsAll = keepsResults && policy == FailurePolicy.COLLECT;
    }

    public synchronized void add(Slices slice) {
        open.put(sliceCount, new SliceRange(slice, sliceCount, itemCount));
        sliceCount++;
        itemCount += slice.itemCount();
        if (keepsResults) {
            cells.add(null);
        }
    }

    public synchronized long itemCount() {
        return itemCount;
    }

    @Override
    public @Nullable SliceRange rangeOf(long slice) {
        return open.get(slice);
    }

    @Override
    public synchronized void retire(long slice) {
        SliceRange range = open.remove(slice);
        if (range == null) {
            return;
        }
        Outcome.State state = range.state(slice);
        counts.merge(state, 1L, Long::sum);
        if (keepsResults && state == Outcome.State.SUCCEEDED) {
            cells.set((int) slice, range.cell(slice));
        }
        if (reportsAll || state != Outcome.State.SUCCEEDED) {
            listed.put(slice, range);
        }
        if (!reportsAll && listed.size() > MAX_REPORTED) {
            listed.pollLastEntry();
        }
    }

    @Override
    public LongStream undecided() {
        return open.keySet().stream().mapToLong(Long::longValue).sorted();
    }

    @Override
    public @Nullable Object combine(Joiner joiner, boolean allSucceeded) {
        return joiner.join(SliceRange.resultsIn(cells()));
    }

    private synchronized @Nullable Object[] cells() {
        return cells.toArray();
    }

    @Override
    public synchronized FanOutReport report(Joiner joiner) {
        open.keySet().forEach(this::retire);
        List<Outcome<Object, Object>> outcomes = new ArrayList<>();
        listed.forEach((slice, range) -> outcomes.add(range.outcome(slice, joiner)));
        return new FanOutReport(
                Collections.unmodifiableList(outcomes), Collections.unmodifiableMap(new EnumMap<>(counts)));
    }
}
