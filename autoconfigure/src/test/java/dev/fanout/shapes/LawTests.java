package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Previous;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Boom;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** For a method that treats its items independently, the annotation changes the timing and nothing else. */
class LawTests {

    private static final Map<List<Integer>, App> apps = new HashMap<>();

    /** Each calls one method, and gives its result in a form that can be compared, order included. */
    enum Shape {
        LIST(Methods::list),
        SERIES(Methods::series),
        PARALLEL(Methods::parallel),
        VOID((methods, items, work) -> {
            Queue<String> done = new ConcurrentLinkedQueue<>();
            methods.nothing(items, work, done::add);
            return done.stream().sorted().toList();
        }),
        SET_IN((methods, items, work) -> methods.collection(new LinkedHashSet<>(items), work)),
        SET_OUT((methods, items, work) -> new ArrayList<>(methods.set(items, work))),
        SORTED_SET((methods, items, work) -> {
            SortedSet<Integer> sorted = new TreeSet<>(Comparator.<Integer>nullsLast(Comparator.reverseOrder()));
            sorted.addAll(items);
            return new ArrayList<>(methods.sorted(sorted, work));
        }),
        COUNTS((methods, items, work) ->
                new ArrayList<>(methods.counts(items, work).entrySet())),
        MAP_IN((methods, items, work) -> {
            Map<Integer, Integer> byPosition = new LinkedHashMap<>();
            items.forEach(item -> byPosition.put(-byPosition.size(), item));
            return new ArrayList<>(methods.map(byPosition, work).entrySet());
        }),
        VARARGS((methods, items, work) -> Arrays.asList(methods.varargs(work, items.toArray(Integer[]::new)))),
        PRIMITIVES((methods, items, work) -> Arrays.toString(methods.primitives(
                items.stream().filter(Objects::nonNull).mapToInt(n -> n).toArray(), work))),
        IN_STEP((methods, items, work) ->
                methods.inStep(items, IntStream.range(0, items.size()).toArray(), work)),
        LAZY_ITERABLE((methods, items, work) -> methods.iterable(() -> items.iterator(), work)),
        STREAM_OUT((methods, items, work) -> methods.streamOut(items, work).toList()),
        STREAM_IN_AND_OUT(
                (methods, items, work) -> methods.stream(items.stream(), work).toList()),
        FUTURE((methods, items, work) ->
                Mono.fromFuture(methods.future(items, work)).block()),
        MONO((methods, items, work) -> methods.mono(items, work).block()),
        FLUX((methods, items, work) -> methods.flux(items, work).collectList().block()),
        SUM(Methods::sum),
        PREVIOUS((methods, items, work) -> methods.previous(items, work, ">"));

        @SuppressWarnings("ImmutableEnumChecker") // A lambda that captures nothing.
        final Call call;

        Shape(Call call) {
            this.call = call;
        }
    }

    interface Call {
        Object on(Methods methods, List<Integer> items, Work work);
    }

    /** Gives an item no, one, two or a null result, or fails with it. */
    record Work(Set<Integer> failing) {

        List<String> on(Integer item) {
            if (failing.contains(item)) {
                throw new Boom(item);
            }
            return item == null ? Collections.singletonList(null) : Collections.nCopies(item % 3, "r" + item);
        }

        Stream<String> onEach(Stream<Integer> items) {
            return items.flatMap(item -> on(item).stream());
        }

        List<String> onAll(Collection<Integer> items) {
            return onEach(items.stream()).toList();
        }
    }

    @Provide
    Arbitrary<List<Integer>> inputs() {
        return Arbitraries.integers().between(0, 25).injectNull(0.1).list().ofMaxSize(40);
    }

    @Provide
    Arbitrary<List<Integer>> positions() {
        return Arbitraries.integers().between(0, 60).list().ofMaxSize(3);
    }

    @Provide
    Arbitrary<List<Integer>> limitsAndBatchSizes() {
        return Arbitraries.of(
                List.of(1, 1), List.of(1, 4), List.of(2, 3), List.of(3, 1), List.of(16, 2), List.of(4, 50));
    }

    @Property(seed = "20270102", tries = 2_000)
    void theAnnotatedMethodReturnsOrThrowsWhatThePlainMethodDoes(
            @ForAll Shape shape,
            @ForAll("inputs") List<Integer> items,
            @ForAll("positions") List<Integer> failingPositions,
            @ForAll("limitsAndBatchSizes") List<Integer> settings) {
        Set<Integer> failing = new HashSet<>();
        failingPositions.stream().filter(at -> at < items.size()).forEach(at -> failing.add(items.get(at)));
        Work work = new Work(failing);
        App app = apps.computeIfAbsent(
                settings, key -> new App(Map.of("limit", key.get(0), "batch", key.get(1)), Methods.class));

        Object annotated = outcomeOf(() -> shape.call.on(app.bean(Methods.class), items, work));

        assertThat(annotated).isEqualTo(outcomeOf(() -> shape.call.on(new Methods(), items, work)));
    }

    private static Object outcomeOf(Supplier<Object> call) {
        try {
            return call.get();
        } catch (Boom failure) {
            return Map.of("failed with", failure.getMessage());
        }
    }

    @AfterContainer
    static void nothingIsLeft() {
        apps.values().forEach(App::assertIdle);
        apps.values().forEach(App::close);
        apps.clear();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Limited(limitString = "${limit}", batchSizeString = "${batch}", timeout = "1m")
    @interface Configured {}

    static class Methods {

        @Configured
        List<String> list(List<Integer> items, Work work) {
            return work.onAll(items);
        }

        @Series(batchSizeString = "${batch}")
        List<String> series(List<Integer> items, Work work) {
            return work.onAll(items);
        }

        @Parallel(batchSizeString = "${batch}")
        List<String> parallel(List<Integer> items, Work work) {
            return work.onAll(items);
        }

        @Configured
        void nothing(List<Integer> items, Work work, Consumer<String> done) {
            work.onAll(items).forEach(result -> done.accept(String.valueOf(result)));
        }

        @Configured
        Collection<String> collection(Set<Integer> items, Work work) {
            return work.onAll(items);
        }

        @Configured
        Set<String> set(Collection<Integer> items, Work work) {
            return new LinkedHashSet<>(work.onAll(items));
        }

        @Configured
        SortedSet<String> sorted(SortedSet<Integer> items, Work work) {
            SortedSet<String> results = new TreeSet<>(Comparator.<String>nullsFirst(Comparator.reverseOrder()));
            results.addAll(work.onAll(items));
            return results;
        }

        @Configured
        Map<Integer, Integer> counts(List<Integer> items, Work work) {
            Map<Integer, Integer> counts = new LinkedHashMap<>();
            items.forEach(item -> counts.merge(item, work.on(item).size(), Integer::sum));
            return counts;
        }

        @Configured
        Map<Integer, List<String>> map(@Items Map<Integer, Integer> items, Work work) {
            Map<Integer, List<String>> results = new LinkedHashMap<>();
            items.forEach((key, item) -> results.put(key, work.on(item)));
            return results;
        }

        @Configured
        String[] varargs(Work work, Integer... items) {
            return work.onEach(Stream.of(items)).toArray(String[]::new);
        }

        @Configured
        long[] primitives(int[] items, Work work) {
            return work.onEach(IntStream.of(items).boxed())
                    .mapToLong(String::hashCode)
                    .toArray();
        }

        @Configured
        List<String> inStep(@Items List<Integer> items, @Items int[] positions, Work work) {
            return IntStream.range(0, positions.length)
                    .mapToObj(i -> positions[i] + ":" + work.on(items.get(i)))
                    .toList();
        }

        @Configured
        Iterable<String> iterable(Iterable<Integer> items, Work work) {
            return work.onEach(StreamSupport.stream(items.spliterator(), false)).toList();
        }

        @Configured
        Stream<String> streamOut(List<Integer> items, Work work) {
            return work.onEach(items.stream());
        }

        @Configured
        Stream<String> stream(Stream<Integer> items, Work work) {
            return work.onEach(items);
        }

        @Configured
        CompletableFuture<List<String>> future(List<Integer> items, Work work) {
            return CompletableFuture.supplyAsync(() -> work.onAll(items), Schedulers.parallel()::schedule);
        }

        @Configured
        Mono<List<String>> mono(List<Integer> items, Work work) {
            return Mono.fromSupplier(() -> work.onAll(items)).subscribeOn(Schedulers.parallel());
        }

        @Configured
        Flux<String> flux(List<Integer> items, Work work) {
            return Flux.fromStream(() -> work.onEach(items.stream()).filter(Objects::nonNull))
                    .subscribeOn(Schedulers.parallel());
        }

        @Limited(limitString = "${limit}", batchSizeString = "${batch}", merger = Merger.Sum.class)
        int sum(List<Integer> items, Work work) {
            return work.onAll(items).size();
        }

        @Series(batchSizeString = "${batch}")
        String previous(List<Integer> items, Work work, @Previous String text) {
            return text + work.onEach(items.stream()).collect(Collectors.joining());
        }
    }
}
