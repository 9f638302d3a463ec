package dev.fanout.benchmarks;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What is done to each item. Whatever else it does, a task returns the result that the item's type defines. */
@FunctionalInterface
interface Work {

    Work TRIVIAL = job -> job.load().type().task();

    UnaryOperator<Object> task(Job job);

    default Function<Object, CompletableFuture<Object>> asyncTask(Job job) {
        UnaryOperator<Object> task = task(job);
        return item -> CompletableFuture.completedFuture(task.apply(item));
    }

    /** Returns how long a call would take with no overhead at all, or NaN where that is unknown. */
    default double idealNanos(Load load) {
        return Double.NaN;
    }
}
