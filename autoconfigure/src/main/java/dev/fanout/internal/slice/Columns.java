package dev.fanout.internal.slice;

import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Several columns of one size, cut in step. An argument, the caller's or a slice's, has one value per column. */
public final class Columns extends Column {

    private final List<Column> columns;

    public Columns(List<Column> columns) {
        this.columns = columns;
    }

    @Override
    public int size() {
        return columns.getFirst().size();
    }

    /** The first column stands for the row in keys, weights and reports. */
    @Override
    @Nullable
    Object item(int position) {
        return columns.getFirst().item(position);
    }

    @Override
    Object cut(int from, int to) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = columns.get(i).cut(from, to);
        }
        return values;
    }

    @Override
    Column pick(int[] positions) {
        return new Columns(
                columns.stream().map(column -> column.pick(positions)).toList());
    }

    @Override
    boolean isUnchanged(int from, int to, @Nullable Object argument) {
        for (int i = 0; i < columns.size(); i++) {
            if (!columns.get(i).isUnchanged(from, to, valueOf(argument, i))) {
                return false;
            }
        }
        return true;
    }

    @Override
    void writeBack(List<Change> changes, Object callersArgument, IntUnaryOperator origin) {
        for (int i = 0; i < columns.size(); i++) {
            int index = i;
            Column column = columns.get(i);
            List<Change> own = changes.stream()
                    .map(row -> new Change(row.from(), row.to(), valueOf(row.argument(), index)))
                    .filter(change -> !column.isUnchanged(change.from(), change.to(), change.argument()))
                    .toList();
            if (!own.isEmpty()) {
                column.writeBack(own, Objects.requireNonNull(valueOf(callersArgument, i)), origin);
            }
        }
    }

    private static @Nullable Object valueOf(@Nullable Object argument, int column) {
        return ((Object[]) Objects.requireNonNull(argument))[column];
    }
}
