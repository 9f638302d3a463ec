package dev.fanout.internal.fluent;

import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Slices;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An item with its result, for {@code toMap}. */
record Mapping(@Nullable Object item, @Nullable Object result) {

    static final Joiner JOINER = new Joiner() {
        @Override
        public @Nullable Object restore(@Nullable Object kept) {
            return kept instanceof Mapping mapping ? mapping.result() : null;
        }

        @Override
        public Object join(@Nullable Object[] kept) {
            Map<@Nullable Object, @Nullable Object> results = new LinkedHashMap<>(Slices.capacityFor(kept.length));
            for (Object value : kept) {
                Mapping mapping = (Mapping) Objects.requireNonNull(value);
                results.put(mapping.item(), mapping.result());
            }
            return results;
        }
    };
}
