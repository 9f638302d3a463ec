package dev.fanout.limits;

import dev.fanout.FailurePolicy;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntConsumer;
import reactor.core.publisher.Mono;

/** One method of each kind on the shared limit {@code a}, doing whatever the test passes in. */
class Downstream {

    @Limited(value = 8, sharedLimit = "a")
    public List<Integer> limited(List<Integer> items, IntConsumer work) {
        items.forEach(work::accept);
        return items;
    }

    @Parallel(sharedLimit = "a")
    public List<Integer> parallel(List<Integer> items, IntConsumer work) {
        items.forEach(work::accept);
        return items;
    }

    @Series(sharedLimit = "a")
    public List<Integer> series(List<Integer> items, IntConsumer work) {
        items.forEach(work::accept);
        return items;
    }

    @Parallel(sharedLimit = "a", onFailure = FailurePolicy.CANCEL)
    public CompletableFuture<List<Integer>> future(List<Integer> items, Function<Integer, CompletableFuture<?>> work) {
        return work.apply(items.get(0)).thenApply(done -> items);
    }

    @Parallel(sharedLimit = "a")
    public Mono<List<Integer>> mono(List<Integer> items, Function<Integer, Mono<?>> work) {
        return work.apply(items.get(0)).thenReturn(items);
    }
}
