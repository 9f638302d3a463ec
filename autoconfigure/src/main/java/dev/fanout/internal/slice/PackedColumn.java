package dev.fanout.internal.slice;

import org.jspecify.annotations.Nullable;

final class PackedColumn implements Column {

    private final @Nullable Object[] items;
    private final Packer packer;

    PackedColumn(@Nullable Object[] items, Packer packer) {
        this.items = items;
        this.packer = packer;
    }

    @Override
    public int size() {
        return items.length;
    }

    @Override
    public @Nullable Object item(int position) {
        return items[position];
    }

    @Override
    public @Nullable Object cut(int from, int to) {
        return packer.pack(items, from, to);
    }

    @Override
    public Column pick(int[] positions) {
        @Nullable Object[] picked = new Object[positions.length];
        for (int i = 0; i < positions.length; i++) {
            picked[i] = items[positions[i]];
        }
        return new PackedColumn(picked, packer);
    }
}
