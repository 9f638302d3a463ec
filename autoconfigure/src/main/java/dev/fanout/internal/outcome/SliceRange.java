package dev.fanout.internal.outcome;

import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.SliceElements;
import dev.fanout.internal.slice.Slices;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive slices, with one cell each for the outcome. An input that is all in memory is one range.
 *
 * <p>The first write to a cell wins, which settles every race between a slice's own end and a timeout.
 */
public final class SliceRange implements SliceResults {

    /**
     * The cell of a slice that started and did not succeed.
     *
     * @param tolerated whether the call goes on after it
     * @param elements what its {@code Stream} or {@code Flux} gave before it failed
     */
    public record Unsuccessful(
            Outcome.State state, @Nullable Throwable error, boolean tolerated, List<@Nullable Object> elements) {

        /** Leaves out the exception, as a million of them would fill the heap. */
        public static final Unsuccessful SKIPPED = new Unsuccessful(Outcome.State.FAILED, null, true, List.of());

        public static Unsuccessful of(Outcome.State state, @Nullable Throwable error) {
            return new Unsuccessful(state, error, false, List.of());
        }
    }

    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(Object[].class);

    /** Stands for a null result, since a null cell means no outcome yet. */
    private static final Object NULL = new Object();

    private final Slices slices;
    private final long firstSlice;
    private final long firstIndex;
    private final @Nullable Object[] cells;

    /** Whether any result is other than one plain value. The write to that cell publishes it. */
    private boolean irregular;

    public SliceRange(Slices slices, long firstSlice, long firstIndex) {
        this.slices = slices;
        this.firstSlice = firstSlice;
        this.firstIndex = firstIndex;
        this.cells = new Object[slices.count()];
    }

    /** Returns the position in the input of the slice's first item. */
    public long index(long slice) {
        return firstIndex + slices.index(offset(slice));
    }

    public int size(long slice) {
        return slices.size(offset(slice));
    }

    public double weight(long slice) {
        return slices.weight(offset(slice));
    }

    public List<@Nullable Object> items(long slice) {
        return slices.items(offset(slice));
    }

    /** Returns a fresh argument for an attempt. */
    public @Nullable Object argument(long slice) {
        return slices.argument(offset(slice));
    }

    /** Takes back the argument of the attempt that decided the slice. */
    public void returnArgument(long slice, @Nullable Object argument) {
        slices.finished(offset(slice), argument);
    }

    /** Returns false if the slice already has an outcome. */
    public boolean succeed(long slice, @Nullable Object kept) {
        if (!irregular && (kept == null || kept instanceof SliceElements)) {
            irregular = true;
        }
        return CELL.compareAndSet(cells, offset(slice), null, kept == null ? NULL : kept);
    }

    /** Returns false if the slice already has an outcome. */
    public boolean fail(long slice, Unsuccessful outcome) {
        return CELL.compareAndSet(cells, offset(slice), null, outcome);
    }

    /** Returns null for a slice with no outcome yet, an {@link Unsuccessful}, or anything else for a success. */
    public @Nullable Object cell(long slice) {
        return CELL.getVolatile(cells, offset(slice));
    }

    /** Returns what was kept of a successful slice's result, and lets go of it. */
    public @Nullable Object takeResult(long slice) {
        return valueOf(CELL.getAndSet(cells, offset(slice), NULL));
    }

    static @Nullable Object valueOf(@Nullable Object cell) {
        return cell == NULL ? null : cell;
    }

    static boolean isSuccess(@Nullable Object cell) {
        return cell != null && !(cell instanceof Unsuccessful);
    }

    /** Returns the results among these cells. The cells stay as they are, as a late slice may yet look at its own. */
    static @Nullable Object[] resultsIn(@Nullable Object[] cells) {
        @Nullable Object[] results = new Object[cells.length];
        int count = 0;
        for (Object cell : cells) {
            if (isSuccess(cell)) {
                results[count++] = valueOf(cell);
            }
        }
        return count == results.length ? results : Arrays.copyOf(results, count);
    }

    Outcome.State state(long slice) {
        Object cell = cell(slice);
        if (cell instanceof Unsuccessful unsuccessful) {
            return unsuccessful.state();
        }
        return cell == null ? Outcome.State.NOT_STARTED : Outcome.State.SUCCEEDED;
    }

    @SuppressWarnings("NullAway") // A report's items may be null; its type says Object for its readers' sake.
    Outcome<Object, Object> outcome(long slice, Joiner joiner) {
        Object cell = cell(slice);
        Object value = isSuccess(cell) ? joiner.restore(valueOf(cell)) : null;
        Throwable error = cell instanceof Unsuccessful unsuccessful ? unsuccessful.error() : null;
        return new Outcome<>(index(slice), items(slice), state(slice), value, error);
    }

    private int offset(long slice) {
        return (int) (slice - firstSlice);
    }

    // As the results of a whole call

    @Override
    public @Nullable SliceRange rangeOf(long slice) {
        return slice < cells.length ? this : null;
    }

    @Override
    public void retire(long slice) {}

    @Override
    public LongStream undecided() {
        return LongStream.range(0, cells.length).filter(slice -> cell(slice) == null);
    }

    @Override
    public @Nullable Object combine(Joiner joiner, boolean allSucceeded) {
        if (!joiner.keepsResults()) {
            return joiner.join(new Object[0]);
        }
        return allSucceeded && !irregular ? joiner.joinBare(cells) : joiner.join(resultsIn(cells));
    }

    /** The outcomes are made as they are read, so that a timeout on a large input is still thrown on time. */
    @Override
    public FanOutReport report(Joiner joiner) {
        Map<Outcome.State, Long> counts = new EnumMap<>(Outcome.State.class);
        for (int slice = 0; slice < cells.length; slice++) {
            counts.merge(state(slice), 1L, Long::sum);
        }
        List<Outcome<Object, Object>> outcomes = new AbstractList<>() {
            @Override
            public Outcome<Object, Object> get(int slice) {
                return outcome(Objects.checkIndex(slice, cells.length), joiner);
            }

            @Override
            public int size() {
                return cells.length;
            }
        };
        return new FanOutReport(outcomes, Collections.unmodifiableMap(counts));
    }
}
