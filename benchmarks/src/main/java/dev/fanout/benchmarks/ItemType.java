package dev.fanout.benchmarks;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;

/** The kinds of item, each with a trivial task that allocates its result. */
enum ItemType {
    INTEGER(index -> index, item -> (Integer) item * 2),
    LONG(index -> (long) index, item -> (Long) item * 2),
    STRING(index -> "item-" + index, item -> item + "!"),
    RECORD(index -> new Order(index, index % 7), item -> new Order(((Order) item).id(), 0));

    private record Order(int id, int quantity) {}

    @SuppressWarnings("ImmutableEnumChecker") // Stateless.
    private final IntFunction<Object> item;

    @SuppressWarnings("ImmutableEnumChecker") // Stateless.
    private final UnaryOperator<Object> task;

    ItemType(IntFunction<Object> item, UnaryOperator<Object> task) {
        this.item = item;
        this.task = task;
    }

    /** Returns distinct items, whose results are distinct too, so that any change of order shows. */
    List<Object> items(int size) {
        List<Object> items = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            items.add(item.apply(i));
        }
        return items;
    }

    UnaryOperator<Object> task() {
        return task;
    }

    /** Returns the results for {@link #items}, computed as they are read so that they take no heap. */
    List<Object> results(int size) {
        return new AbstractList<>() {
            @Override
            public Object get(int index) {
                return task.apply(item.apply(index));
            }

            @Override
            public int size() {
                return size;
            }
        };
    }
}
