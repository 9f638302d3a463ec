package dev.fanout.benchmarks;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;

/** The JDK's own bounded, ordered map. It pulls and emits lazily, so it is the peer of the lazy shapes too. */
record MapConcurrent(int limit) implements Mapper {

    @Override
    public List<Object> map(List<Object> items, UnaryOperator<Object> task) {
        return items.stream().gather(Gatherers.mapConcurrent(limit, task)).toList();
    }
}
