package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Cuts a lazy input into slices as it is read. */
public final class SliceReader {

    private final LazyInput input;
    private @Nullable Iterator<?> items;

    public SliceReader(LazyInput input) {
        this.input = input;
    }

    /**
     * Reads at most one slice and gives it to {@code taker}. If the input fails, the items before the failure are given
     * first, as a loop would have run them.
     *
     * @param stopped asked between items, so that a slow input does not keep a stopped call waiting for a full batch
     * @return whether the input may have more
     */
    public boolean read(BooleanSupplier stopped, Consumer<Slices> taker) {
        boolean isFirst = items == null;
        Iterator<?> iterator = items != null ? items : input.items().iterator();
        items = iterator;
        List<@Nullable Object> batch = new ArrayList<>(1);
        boolean hasMore = true;
        try {
            while (batch.size() < input.batchSize() && !stopped.getAsBoolean() && (hasMore = iterator.hasNext())) {
                batch.add(iterator.next());
            }
        } finally {
            if (!batch.isEmpty() || (isFirst && !hasMore && input.sliceWhenEmpty())) {
                taker.accept(Slices.whole(Column.of(batch.toArray(), input.packer())));
            }
        }
        return hasMore;
    }
}
