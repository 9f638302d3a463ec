package dev.fanout.soak;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Broken guarantees. A slice cannot throw them, as its call might skip or swallow the exception. */
final class Findings {

    private static final int MAX_KEPT = 20;

    private final Queue<String> broken = new ConcurrentLinkedQueue<>();

    void check(boolean holds, String otherwise, Trial trial) {
        if (!holds && broken.size() < MAX_KEPT) {
            broken.add(otherwise + " in " + trial);
        }
    }

    List<String> all() {
        return List.copyOf(broken);
    }
}
