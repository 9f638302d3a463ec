package dev.fanout.internal.slice;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Makes the argument for one slice. The argument never shares state with {@code items}. */
@FunctionalInterface
public interface Packer {

    /** The slice's only item. */
    Packer ITEM = (items, from, to) -> items[from];

    /** An {@code ArrayList} of the slice's items. */
    Packer LIST = (items, from, to) -> SliceElements.listOf(Arrays.copyOfRange(items, from, to));

    /** As {@link #LIST}, for a parameter that takes any list. */
    Packer ANY_LIST = (items, from, to) -> to - from == 1 ? new OneItemList(items[from]) : LIST.pack(items, from, to);

    @Nullable
    Object pack(@Nullable Object[] items, int from, int to);
}
