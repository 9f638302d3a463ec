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
    private long position;

    /** The slice being filled. Between reads it is empty, or holds the item that was too heavy for the last one. */
    private final List<@Nullable Object> batch = new ArrayList<>();

    private double weight;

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
        Batching batching = input.batching();
        boolean hasMore = true;
        boolean isGiven = false;
        try {
            while (batch.size() < batching.size() && !stopped.getAsBoolean() && (hasMore = iterator.hasNext())) {
                Object item = iterator.next();
                double itemWeight = batching.weigh(item, position++);
                if (!batching.hasRoom(batch.size(), weight, itemWeight)) {
                    isGiven = true;
                    taker.accept(takeBatch());
                }
                batch.add(item);
                weight += itemWeight;
                if (isGiven) {
                    break;
                }
            }
        } finally {
            if (!isGiven && (!batch.isEmpty() || (isFirst && !hasMore && input.sliceWhenEmpty()))) {
                taker.accept(takeBatch());
            }
        }
        return hasMore;
    }

    private Slices takeBatch() {
        Slices slice = Slices.whole(new PackedColumn(batch.toArray(), input.packer()), weight);
        batch.clear();
        weight = 0;
        return slice;
    }
}
