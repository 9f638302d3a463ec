package dev.fanout.testing;

import java.util.List;
import java.util.stream.IntStream;

/** Inputs for tests that care only about positions. */
public final class Numbers {

    private Numbers() {}

    /** Returns 0, 1, 2 and so on, that many. */
    public static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }
}
