package dev.fanout.internal.shape;

import dev.fanout.internal.slice.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Several columns of one size, cut in step. A slice's argument is an array with one value per column. */
record Columns(List<Column> columns) implements Column {

    @Override
    public int size() {
        return columns.get(0).size();
    }

    /** The first column stands for the row in keys and reports. */
    @Override
    public @Nullable Object item(int position) {
        return columns.get(0).item(position);
    }

    @Override
    public Object cut(int from, int to) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = columns.get(i).cut(from, to);
        }
        return values;
    }

    @Override
    public Column pick(int[] positions) {
        return new Columns(
                columns.stream().map(column -> column.pick(positions)).toList());
    }
}
