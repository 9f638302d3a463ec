package dev.fanout.benchmarks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One way to apply a task to every item and return the results in order. Public for the generated services. */
@FunctionalInterface
public interface Mapper {

    List<Object> map(List<Object> items, UnaryOperator<Object> task) throws Exception;

    /** The plain loop that is the body of the annotated methods. */
    static <T, R> List<R> loop(Collection<T> items, Function<? super T, ? extends R> task) {
        List<R> results = new ArrayList<>(items.size());
        for (T item : items) {
            results.add(task.apply(item));
        }
        return results;
    }
}
