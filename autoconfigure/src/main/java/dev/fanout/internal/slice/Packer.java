package dev.fanout.internal.slice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the argument for one slice. The argument never shares state with {@code items}. */
@FunctionalInterface
public interface Packer {

    /** The slice's only item. */
    Packer ITEM = (items, from, to) -> items[from];

    /** An {@link ArrayList} of the slice's items. */
    Packer LIST = (items, from, to) -> {
        if (to - from > 1) {
            return new ArrayList<>(Arrays.asList(Arrays.copyOfRange(items, from, to)));
        }
        List<@Nullable Object> list = new ArrayList<>(1);
        if (to > from) {
            list.add(items[from]);
        }
        return list;
    };

    @Nullable
    Object pack(@Nullable Object[] items, int from, int to);
}
