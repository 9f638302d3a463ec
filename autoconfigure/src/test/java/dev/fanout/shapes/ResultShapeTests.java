package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import com.sun.management.ThreadMXBean;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Boom;
import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

@Timeout(60)
class ResultShapeTests {

    @RegisterExtension
    static final App app = new App(Results.class);

    private final Results results = app.bean(Results.class);

    @Test
    void aSliceMayReturnAnyNumberOfResultsAndNullCountsAsNone() {
        List<Integer> counts = List.of(2, 0, -1, 1, 3);
        Function<Integer, List<Integer>> copies = n -> n < 0 ? null : Collections.nCopies(n, n);

        assertThat(results.list(counts, copies)).containsExactly(2, 2, 1, 3, 3, 3);
        assertThat(results.array(counts, n -> n < 0 ? null : new int[n])).hasSize(6);
        assertThat(results.set(counts, n -> n < 0 ? null : Set.of(n))).containsExactly(2, 0, 1, 3);
        assertThat(results.map(counts, n -> n < 0 ? null : Map.of(n, n)).keySet())
                .containsExactly(2, 0, 1, 3);
    }

    @Test
    void aResultThatIsItselfAListIsNotFlattened() {
        assertThat(results.list(List.of(1, 2), n -> List.of(List.of(n, n))))
                .containsExactly(List.of(1, 1), List.of(2, 2));
    }

    @Test
    void aLazyIterableResultIsReadInsideItsSlice() {
        Iterable<String> threads = results.iterable(
                List.of(1, 2),
                n -> () -> List.of(Thread.currentThread().getName()).iterator());

        assertThat(threads).hasSize(2).allMatch(name -> name.startsWith("fanout-"));
    }

    @Test
    void setsAreUnitedInFirstSeenOrComparatorOrder() {
        assertThat(results.set(List.of(3, 1, 3, 2), Set::of)).containsExactly(3, 1, 2);
        assertThat(results.set(List.of(0, 1, 3, 2), n -> {
                    Set<Integer> descending = new TreeSet<>(Comparator.reverseOrder());
                    descending.add(n);
                    return n == 0 ? Collections.emptySortedSet() : descending;
                }))
                .containsExactly(3, 2, 1);
    }

    @Test
    void sortedMapsAreUnitedInComparatorOrder() {
        assertThat(results.descending(List.of(1, 3, 2)).keySet()).containsExactly(3, 2, 1);
    }

    @Test
    void equalItemsGoToOneSliceSoThatCountsAreRight() {
        Queue<List<String>> slices = new ConcurrentLinkedQueue<>();

        assertThat(results.count(List.of("a", "b", "a"), slices::add)).containsExactly(entry("a", 2L), entry("b", 1L));
        assertThat(slices).containsExactlyInAnyOrder(List.of("a", "a"), List.of("b"));
        assertThat(results.countStream(Stream.of("a", "b", "a"))).containsOnly(entry("a", 2L), entry("b", 1L));
    }

    @Test
    void repeatsDoNotCountTowardsTheBatchSize() {
        List<List<String>> slices = new ArrayList<>();

        results.countInPairs(List.of("a", "a", "b", "c", "a", "c"), slices::add);

        assertThat(slices).containsExactly(List.of("a", "a", "b", "a"), List.of("c", "c"));
    }

    @Test
    void aKeyFromTwoSlicesIsAnErrorThatNamesMergerAndNotTheKey() {
        assertThatIllegalStateException()
                .isThrownBy(() -> results.map(List.of(1, 2), n -> Collections.singletonMap("secret", null)))
                .withMessageContainingAll("Results.map", "merger")
                .withMessageNotContaining("secret");
    }

    @Test
    void whatASliceReturnedIsNeverModified() {
        List<Integer> list = new ArrayList<>(List.of(0));
        Set<Integer> set = new HashSet<>(Set.of(0));
        Map<Integer, Integer> map = new HashMap<>(Map.of(0, 0));
        int[] array = {7};

        for (List<Integer> items : List.of(List.of(0), List.of(0, 1))) {
            results.list(items, n -> n == 0 ? list : List.of(n)).clear();
            results.set(items, n -> n == 0 ? set : Set.of(n)).clear();
            results.map(items, n -> n == 0 ? map : Map.of(n, n)).clear();
            Arrays.fill(results.array(items, n -> array), 0);
        }

        assertThat(list).containsExactly(0);
        assertThat(set).containsExactly(0);
        assertThat(map).containsOnlyKeys(0);
        assertThat(array).containsExactly(7);
    }

    @Test
    void futuresOfEveryShapeAreJoined() {
        assertThat(results.futureMap(List.of(2, 1, 2)).toCompletableFuture().join())
                .containsExactly(entry(2, 2), entry(1, 1));
        assertThat(results.futureStream(List.of(1, 2)).join()).containsExactly(1, 2);
        Queue<Integer> seen = new ConcurrentLinkedQueue<>();
        assertThat(results.futureVoid(List.of(1, 2), seen::addAll).join()).isNull();
        assertThat(seen).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void monosOfMapsSetsAndArraysAreJoined() {
        assertThat(results.monoMap(List.of(2, 1, 2)).block()).containsExactly(entry(2, 2), entry(1, 1));
        assertThat(results.monoSet(List.of(2, 1, 2)).block()).containsExactly(2, 1);
        assertThat(results.monoArray(List.of(2, 1, 2)).block()).containsExactly(2, 1, 2);
    }

    @Test
    void aReportOfGroupedRepeatsGivesPlacesInTheCallersInput() {
        FanOutException failure = catchThrowableOfType(
                FanOutException.class, () -> results.failToCount(List.of("a", "a", "b", "a", "c")));

        assertThat(failure.report().outcomes())
                .extracting(Outcome::index, Outcome::items)
                .containsExactly(tuple(0L, List.of("a", "a", "a")), tuple(2L, List.of("b")), tuple(4L, List.of("c")));
    }

    @Test
    void aReportGivesEachSlicesResultAsItWasReturned() {
        List<List<String>> returned = Arrays.asList(
                List.of("a"), Arrays.asList((String) null), null, List.of(), new ArrayList<>(Arrays.asList((String)
                        null)));

        FanOutException failure = catchThrowableOfType(
                FanOutException.class,
                () -> results.collect(List.of(0, 1, 2, 3, 4, 5), n -> returned.get(Boom.at(n, 5))));

        assertThat(failure.report().outcomes().subList(0, 5))
                .extracting(Outcome::value)
                .containsExactlyElementsOf(returned);
    }

    /** A join that copied or searched what it had so far would touch each element thousands of times. */
    @Test
    void joiningTouchesEachElementAFixedNumberOfTimes() {
        int size = 4_096;
        LongAdder touches = new LongAdder();
        List<Counted> items =
                IntStream.range(0, size).mapToObj(n -> new Counted(n, touches)).toList();

        assertThat(results.set(items, Collections::singleton)).hasSize(size);
        assertThat(touches.sumThenReset()).isBetween((long) size, 2L * size);
        assertThat(results.map(items, item -> Collections.singletonMap(item, 1)))
                .hasSize(size);
        assertThat(touches.sumThenReset()).isBetween((long) size, 4L * size);
        assertThat(results.descending(items)).hasSize(size);
        assertThat(touches.sumThenReset()).as("a sorted map takes n log n").isLessThan(2L * 12 * size);
    }

    /** Copying elements calls none of their methods, so here the count is of bytes allocated by the joining thread. */
    @Test
    void joiningAllocatesInProportionToTheResult() {
        List<Function<List<Integer>, Object>> shapes = List.of(
                items -> results.list(items, n -> List.of(n, n)),
                items -> results.iterable(items, n -> List.of(n, n)),
                items -> results.array(items, n -> new int[2]),
                items -> results.set(items, Set::of),
                items -> results.map(items, n -> Map.of(n, n)),
                results::descending,
                results::deque);
        List<Integer> items = upTo(20_000);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        for (Function<List<Integer>, Object> shape : shapes) {
            assertThat(shape.apply(items.subList(0, 2))).isNotNull();
            long before = threads.getCurrentThreadAllocatedBytes();
            assertThat(shape.apply(items)).isNotNull();
            long perItem = (threads.getCurrentThreadAllocatedBytes() - before) / items.size();
            assertThat(perItem).as("a copy per slice would take 40,000 bytes").isBetween(4L, 1_000L);
        }
    }

    record Counted(int id, LongAdder touches) implements Comparable<Counted> {

        @Override
        public int hashCode() {
            touches.increment();
            return id;
        }

        @Override
        public boolean equals(Object other) {
            touches.increment();
            return other instanceof Counted counted && counted.id == id;
        }

        @Override
        public int compareTo(Counted other) {
            touches.increment();
            return Integer.compare(id, other.id);
        }
    }

    static class Results {

        @Limited(4)
        <T, R> List<R> list(List<T> items, Function<T, List<R>> body) {
            return body.apply(items.get(0));
        }

        @Limited(value = 4, onFailure = FailurePolicy.COLLECT)
        <T, R> List<R> collect(List<T> items, Function<T, List<R>> body) {
            return body.apply(items.get(0));
        }

        @Limited(4)
        <T, R> Iterable<R> iterable(List<T> items, Function<T, Iterable<R>> body) {
            return body.apply(items.get(0));
        }

        @Limited(4)
        <T> Deque<T> deque(List<T> items) {
            return new ArrayDeque<>(items);
        }

        @Limited(4)
        <T> int[] array(List<T> items, Function<T, int[]> body) {
            return body.apply(items.get(0));
        }

        @Limited(4)
        <T, R> Set<R> set(List<T> items, Function<T, Set<R>> body) {
            return body.apply(items.get(0));
        }

        @Limited(4)
        <T, K, V> Map<K, V> map(List<T> items, Function<T, Map<K, V>> body) {
            return body.apply(items.get(0));
        }

        @Limited(4)
        <T extends Comparable<T>> SortedMap<T, Boolean> descending(List<T> items) {
            SortedMap<T, Boolean> map = new TreeMap<>(Comparator.<T>reverseOrder());
            items.forEach(item -> map.put(item, true));
            return map;
        }

        @Parallel
        Map<String, Long> count(List<String> words, Consumer<List<String>> seen) {
            seen.accept(words);
            return counts(words.stream());
        }

        @Series(batchSize = 2)
        Map<String, Long> countInPairs(List<String> words, Consumer<List<String>> seen) {
            seen.accept(words);
            return counts(words.stream());
        }

        @Parallel
        Map<String, Long> countStream(Stream<String> words) {
            return counts(words);
        }

        private static Map<String, Long> counts(Stream<String> words) {
            return words.collect(Collectors.groupingBy(word -> word, Collectors.counting()));
        }

        @Parallel
        CompletionStage<? extends Map<Integer, Integer>> futureMap(List<Integer> items) {
            return CompletableFuture.completedStage(Map.of(items.get(0), items.size()));
        }

        @Parallel
        CompletableFuture<Stream<Integer>> futureStream(List<Integer> items) {
            return CompletableFuture.supplyAsync(items::stream);
        }

        @Parallel
        CompletableFuture<Void> futureVoid(List<Integer> items, Consumer<List<Integer>> seen) {
            return CompletableFuture.runAsync(() -> seen.accept(items));
        }

        @Parallel
        Mono<Map<Integer, Integer>> monoMap(List<Integer> items) {
            return Mono.just(Map.of(items.get(0), items.size()));
        }

        @Parallel
        Mono<Set<Integer>> monoSet(List<Integer> items) {
            return Mono.just(Set.copyOf(items));
        }

        @Parallel
        Mono<int[]> monoArray(List<Integer> items) {
            return Mono.just(new int[] {items.get(0)});
        }

        @Parallel(onFailure = FailurePolicy.COLLECT)
        Map<String, Long> failToCount(List<String> words) {
            throw new Boom("counting");
        }
    }
}
