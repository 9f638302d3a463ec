package dev.fanout.benchmarks;

import java.util.Locale;

/** The numbers of a workload. {@code size} and {@code limit} are those of one call. */
record Load(int size, int limit, int batchSize, int callers, ItemType type) {

    static Load of(int size, int limit) {
        return new Load(size, limit, 1, 1, ItemType.INTEGER);
    }

    /** Reads what {@link #encode()} wrote, in another JVM. */
    static Load decode(String text) {
        String[] parts = text.split(":", -1);
        return new Load(
                Integer.parseInt(parts[0]),
                Integer.parseInt(parts[1]),
                Integer.parseInt(parts[2]),
                Integer.parseInt(parts[3]),
                ItemType.valueOf(parts[4]));
    }

    String encode() {
        return size + ":" + limit + ":" + batchSize + ":" + callers + ":" + type;
    }

    Load withSize(int size) {
        return new Load(size, limit, batchSize, callers, type);
    }

    Load withBatchSize(int batchSize) {
        return new Load(size, limit, batchSize, callers, type);
    }

    Load withCallers(int callers) {
        return new Load(size, limit, batchSize, callers, type);
    }

    String describe() {
        String kind = type == ItemType.INTEGER ? "" : type.name().toLowerCase(Locale.ROOT) + " ";
        return String.format(Locale.ROOT, "%,d %sitems, limit %,d", size, kind, limit)
                + (batchSize > 1 ? ", batches of " + batchSize : "")
                + (callers > 1 ? ", " + callers + " callers" : "");
    }
}
