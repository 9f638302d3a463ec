package dev.fanout.soak;

import dev.fanout.FailurePolicy;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.soak.Trial.Item;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The soak's annotated methods. */
class Annotated {

    @Series
    Long[] series(Item[] items, Soak soak) {
        return Stream.of(items).map(soak::work).toArray(Long[]::new);
    }

    @Parallel(sharedLimit = Soak.LIMIT, onFailure = FailurePolicy.CANCEL)
    Set<Long> shared(Set<Item> items, Soak soak) {
        return items.stream().map(soak::work).collect(Collectors.toSet());
    }

    @Limited(value = 3, batchSize = 2)
    Map<Item, Long> batches(List<Item> items, Soak soak) {
        Map<Item, Long> results = new LinkedHashMap<>();
        items.forEach(item -> results.put(item, soak.work(item)));
        return results;
    }

    @Limited(value = 3, key = "#item.key()", sharedLimit = Soak.LIMIT, onFailure = FailurePolicy.SKIP)
    List<Long> keyed(Iterable<Item> items, Soak soak) {
        return List.of(soak.work(items.iterator().next()));
    }

    @Limited(value = 2, key = "#item.key()", onFailure = FailurePolicy.COLLECT)
    Stream<Long> keyedStream(Stream<Item> items, Soak soak) {
        return items.map(soak::work);
    }

    @Limited(value = 3, sharedLimit = Soak.LIMIT)
    Mono<List<Long>> mono(List<Item> items, Soak soak) {
        return Mono.fromCallable(() -> List.of(soak.work(items.get(0))));
    }

    @Limited(value = 2, onFailure = FailurePolicy.SKIP)
    Flux<Long> flux(List<Item> items, Soak soak) {
        return Mono.fromFuture(soak.workLater(items.get(0)), true).flux();
    }
}
