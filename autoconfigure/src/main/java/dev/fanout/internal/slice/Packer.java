package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the argument for one slice. The argument never shares state with {@code items}. */
@FunctionalInterface
public interface Packer {

    /** The slice's only item. */
    Packer ITEM = (items, from, to) -> items[from];

    /** An {@link ArrayList} of the slice's items. */
    Packer LIST = (items, from, to) -> {
        List<@Nullable Object> list = new ArrayList<>(to - from);
        for (int i = from; i < to; i++) {
            list.add(items[i]);
        }
        return list;
    };

    /** As {@link #LIST}, for a parameter that takes any list. */
    Packer ANY_LIST = (items, from, to) -> to - from == 1 ? new OneItemList(items[from]) : LIST.pack(items, from, to);

    @Nullable
    Object pack(@Nullable Object[] items, int from, int to);
}
