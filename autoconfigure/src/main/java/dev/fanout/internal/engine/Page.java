package dev.fanout.internal.engine;

import dev.fanout.Outcome;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Several;
import dev.fanout.internal.slice.Slices;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive slices, with one cell each for the outcome. The first write to a cell wins, which settles every race
 * between a slice's own end and a timeout.
 */
final class Page {

    /** The cell of a slice that started and did not succeed. */
    record Unsuccessful(Outcome.State state, @Nullable Throwable error) {}

    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(Object[].class);

    /** Stands for a null result, since a null cell means no outcome yet. */
    private static final Object NULL = new Object();

    private final Slices slices;
    private final long firstSlice;
    private final long firstIndex;
    private final @Nullable Object[] cells;

    /** Whether any cell holds other than a plain value. Published by the write to that cell. */
    private boolean irregular;

    Page(Slices slices, long firstSlice, long firstIndex) {
        this.slices = slices;
        this.firstSlice = firstSlice;
        this.firstIndex = firstIndex;
        this.cells = new Object[slices.count()];
    }

    static Object cellOf(@Nullable Object kept) {
        return kept == null ? NULL : kept;
    }

    static @Nullable Object valueOf(Object cell) {
        return cell == NULL ? null : cell;
    }

    static Outcome.State stateOf(@Nullable Object cell) {
        if (cell == null) {
            return Outcome.State.NOT_STARTED;
        }
        return cell instanceof Unsuccessful unsuccessful ? unsuccessful.state() : Outcome.State.SUCCEEDED;
    }

    long index(long slice) {
        return firstIndex + slices.index(offset(slice));
    }

    int size(long slice) {
        return slices.size(offset(slice));
    }

    @Nullable
    Object argument(long slice) {
        return slices.argument(offset(slice));
    }

    List<@Nullable Object> items(long slice) {
        return slices.items(offset(slice));
    }

    boolean record(long slice, Object cell) {
        if (!irregular && (cell == NULL || cell instanceof Several || cell instanceof Unsuccessful)) {
            irregular = true;
        }
        return CELL.compareAndSet(cells, offset(slice), null, cell);
    }

    @Nullable
    Object cell(long slice) {
        return CELL.getVolatile(cells, offset(slice));
    }

    boolean failedWith(long slice, Throwable error) {
        return cell(slice) instanceof Unsuccessful unsuccessful && unsuccessful.error() == error;
    }

    /** Lets go of a result that has been delivered. */
    void forgetValue(long slice) {
        CELL.setRelease(cells, offset(slice), NULL);
    }

    /** Joins the results of a page whose slices have all run. The joiner may take over the cells of a regular one. */
    @Nullable
    Object join(Joiner joiner) {
        if (!irregular) {
            return joiner.joinBare(cells);
        }
        return joiner.join(joiner.keepsResults() ? results() : new Object[0]);
    }

    /** Returns the successful results. The cells stay as they are, as a slice's timer may yet come to find its own. */
    @Nullable
    Object[] results() {
        @Nullable Object[] results = new Object[cells.length];
        int kept = 0;
        for (Object cell : cells) {
            if (cell != null && !(cell instanceof Unsuccessful)) {
                results[kept++] = valueOf(cell);
            }
        }
        return kept == results.length ? results : Arrays.copyOf(results, kept);
    }

    @SuppressWarnings("NullAway") // A report's items may be null; its type says Object for its readers' sake.
    Outcome<Object, Object> outcome(long slice, Joiner joiner) {
        Object cell = cell(slice);
        if (cell instanceof Unsuccessful unsuccessful) {
            return new Outcome<>(index(slice), items(slice), unsuccessful.state(), null, unsuccessful.error());
        }
        Object value = cell == null ? null : joiner.restore(valueOf(cell));
        return new Outcome<>(index(slice), items(slice), stateOf(cell), value, null);
    }

    private int offset(long slice) {
        return (int) (slice - firstSlice);
    }
}
