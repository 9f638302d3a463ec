package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Latches;
import java.lang.reflect.Method;
import java.time.DayOfWeek;
import java.util.AbstractCollection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;

@Timeout(60)
@SuppressWarnings({"JdkObsolete", "NonApiType"}) // Such signatures are the subject.
class InputShapeTests {

    @RegisterExtension
    static final App app = new App(Containers.class, Inputs.class, Lengths.class, Batches.class, Tagger.class);

    private final Inputs inputs = app.bean(Inputs.class);

    static Stream<Method> containerMethods() {
        return Stream.of(Containers.class.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Series.class))
                .sorted(Comparator.comparing(Method::getName));
    }

    @ParameterizedTest
    @MethodSource("containerMethods")
    void everyContainerIsCutAndJoinedAsItsDeclaredType(Method method) throws Exception {
        Class<?> type = method.getReturnType();
        Object argument = filled(type);
        List<Object> slices = new ArrayList<>();

        Object result = method.invoke(app.bean(Containers.class), argument, (Consumer<Object>) slices::add);

        assertThat(result).isInstanceOf(type).isNotSameAs(argument);
        assertThat(keysOf(result)).containsExactly(1, 2, 3);
        assertThat(slices).hasOnlyElementsOfType(type);
        assertThat(slices.stream().map(InputShapeTests::keysOf)).containsExactly(List.of(1, 2), List.of(3));
        slices.forEach(slice -> (slice instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) slice).clear());
        assertThat(keysOf(argument)).containsExactly(1, 2, 3);
        assertThat(keysOf(result)).containsExactly(1, 2, 3);
    }

    private static Object filled(Class<?> type) {
        List<Integer> keys = List.of(1, 2, 3);
        Map<Integer, Integer> map = new TreeMap<>(Map.of(1, 1, 2, 2, 3, 3));
        return Stream.of(
                        new LinkedList<>(keys),
                        new ArrayList<>(keys),
                        new Vector<>(keys),
                        new ArrayDeque<>(keys),
                        new LinkedHashSet<>(keys),
                        new TreeSet<>(keys),
                        new ConcurrentSkipListSet<>(keys),
                        new LinkedHashMap<>(map),
                        map,
                        new ConcurrentHashMap<>(map),
                        new ConcurrentSkipListMap<>(map))
                .filter(type::isInstance)
                .findFirst()
                .orElseThrow();
    }

    private static List<Object> keysOf(Object container) {
        return new ArrayList<>(container instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) container);
    }

    @Test
    void sortedSlicesKeepTheComparatorEvenBehindAPlainSetOrMap() {
        TreeSet<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(List.of("b", "A"));
        TreeMap<String, Integer> ages = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        ages.putAll(Map.of("b", 2, "A", 1));

        assertThat(inputs.set(names, slice -> slice.contains("a"))).containsExactly(true, false);
        assertThat(inputs.map(ages, slice -> slice.get("B"))).containsExactly(null, 2);
    }

    @Test
    void enumSetsAndMapsStayWhatTheyAre() {
        EnumSet<DayOfWeek> days = EnumSet.of(DayOfWeek.FRIDAY, DayOfWeek.MONDAY);

        EnumMap<DayOfWeek, Integer> numbers = inputs.numbers(days);

        assertThat(numbers).containsExactly(entry(DayOfWeek.MONDAY, 1), entry(DayOfWeek.FRIDAY, 5));
        assertThat(inputs.days(numbers)).isEqualTo(days);
    }

    @Test
    void anIdentityMapKeepsItsEqualKeys() {
        IdentityHashMap<List<Integer>, Integer> map = new IdentityHashMap<>();
        map.put(new ArrayList<>(), 1);
        map.put(new ArrayList<>(), 2);

        assertThat(app.bean(Containers.class).map(map, slice -> {}).values()).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void primitiveArraysAndVarargsAreCut() {
        assertThat(inputs.sums(new int[] {1, 2, 3, 4, 5})).containsExactly(3L, 7L, 5L);
        assertThat(inputs.scaled(2, 0.5, 1.5)).containsExactly(1.0, 3.0);
        assertThat(inputs.joined("-", "a", null, "c")).containsExactly("a-null", "c");
        assertThat(inputs.joined("-")).containsExactly("");
    }

    @Test
    void aGenericArrayKeepsTheCallersComponentType() {
        String[] same = inputs.same(new String[] {"a", "b"});

        String[] later = inputs.sameLater(same).join();

        assertThat(later).containsExactly("a", "b");
    }

    @Test
    void anArrayOfArraysIsCutByRow() {
        assertThat(inputs.same(new int[][] {{1, 2}, {3}})).isDeepEqualTo(new int[][] {{1, 2}, {3}});
    }

    @Test
    void typeVariablesAreResolvedAgainstTheBeansClass() {
        assertThat(app.bean(Lengths.class).handle(Set.of("abc"))).containsExactly(3);
        assertThat(app.bean(Lengths.class).handle(new TreeSet<>(Set.of("a", "bb"))))
                .containsExactly(1, 2);
        assertThat(app.bean(Batches.class).handle(new long[] {7, 8})).containsExactly("[7]", "[8]");
    }

    @Test
    void itemsMarksTheParameterEvenOnAnInterface() {
        assertThat(app.bean(Tagging.class).tag(List.of("x", "y"), List.of(1, 2)))
                .containsExactly("[x, y][1]", "[x, y][2]");
    }

    @Test
    void severalItemsAreCutInStep() {
        assertThat(inputs.rows(List.of("a", "b", "c"), "=", new int[] {1, 2, 3}, Stream.of(true, false, true)))
                .containsExactly("[a, b]=[1, 2][true, false]", "[c]=[3][true]");
    }

    @Test
    void itemsOfUnequalSizesAreRefusedWithoutTheirValues() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> inputs.rows(List.of("secret"), "=", new int[] {1, 2}, Stream.of(true)))
                .withMessageContainingAll("Inputs.rows", "[1, 2, 1]")
                .withMessageNotContaining("secret");
    }

    @Test
    void aNullAmongEmptyItemsStaysNull() {
        assertThat(inputs.rows(null, "=", null, Stream.empty())).containsExactly("null=null[]");
    }

    @Test
    void nullItemsAndNullResultsKeepTheirPlaces() {
        assertThat(inputs.list(Arrays.asList("a", null, "c"), slice -> slice.get(0)))
                .containsExactly("a", null, "c");
        assertThat(inputs.map(Collections.singletonMap(null, null), Object::toString))
                .containsExactly("{null=null}");
    }

    @Test
    void emptyAndNullInputAreHandedOverOnceAsTheyAre() {
        List<String> empty = Collections.unmodifiableList(new ArrayList<>());
        Set<String> none = new HashSet<>();

        assertThat(inputs.list(empty, slice -> slice)).singleElement().isSameAs(empty);
        assertThat(inputs.set(none, slice -> slice)).singleElement().isSameAs(none);
        assertThat(inputs.list(null, String::valueOf)).containsExactly("null");
        assertThat(inputs.map(null, String::valueOf)).containsExactly("null");
        assertThat(inputs.same((String[]) null)).isNull();
    }

    @Test
    void whatALazyOrLaterMethodMakesOfAnEmptyInputIsItsResult() {
        assertThat(inputs.describedLater(List.of()).join()).containsExactly("[]");
        assertThat(inputs.describedLater(null).join()).containsExactly("null");
        assertThat(inputs.describedLazily(List.of())).containsExactly("[]");
        assertThat(inputs.describedOnDemand(List.of()).toIterable()).containsExactly("[]");
    }

    @Test
    void theCallersCollectionIsReadOnce() {
        AtomicInteger readings = new AtomicInteger();
        Collection<Integer> items = new AbstractCollection<>() {
            @Override
            public Iterator<Integer> iterator() {
                readings.incrementAndGet();
                return upTo(size()).iterator();
            }

            @Override
            public int size() {
                return 1_001;
            }
        };

        assertThat(inputs.sizes(items)).containsExactly(1_000, 1);
        assertThat(readings).hasValue(1);
    }

    @Test
    void aSliceOfAnImmutableListIsItsOwnToChange() {
        assertThat(inputs.list(List.of("a", "b"), slice -> slice.add("x") ? slice : null))
                .containsExactly(List.of("a", "x"), List.of("b", "x"));
    }

    @Test
    void anInputThatChangesDuringTheCallWasAlreadyRead() {
        List<String> list = new ArrayList<>(List.of("a", "b", "c"));
        Map<String, Integer> map = new TreeMap<>(Map.of("a", 1, "b", 2));
        int[] array = {1, 2};
        CountDownLatch changed = new CountDownLatch(1);

        assertThat(inputs.list(list, slice -> {
                    list.clear();
                    return slice.get(0);
                }))
                .containsExactly("a", "b", "c");
        assertThat(inputs.map(map, slice -> {
                    map.replaceAll((key, value) -> 0);
                    return slice.toString();
                }))
                .containsExactly("{a=1}", "{b=2}");
        CompletableFuture<int[]> later = inputs.later(array, changed);
        Arrays.fill(array, 0);
        changed.countDown();
        assertThat(later.join()).containsExactly(1, 2);
    }

    @Test
    void aLargeInputIsCutIntoFullBatchesAndARest() {
        assertThat(inputs.sizes(LongStream.range(0, 2_500).boxed().toList())).containsExactly(1_000, 1_000, 500);
    }

    static class Containers {

        @Series(batchSize = 2)
        <T> Iterable<T> iterable(Iterable<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> Collection<T> collection(Collection<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> List<T> list(List<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> ArrayList<T> arrayList(ArrayList<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> LinkedList<T> linkedList(LinkedList<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> Vector<T> vector(Vector<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> Queue<T> queue(Queue<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> Deque<T> deque(Deque<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> ArrayDeque<T> arrayDeque(ArrayDeque<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> Set<T> set(Set<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> HashSet<T> hashSet(HashSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> LinkedHashSet<T> linkedHashSet(LinkedHashSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> SortedSet<T> sortedSet(SortedSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> NavigableSet<T> navigableSet(NavigableSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> TreeSet<T> treeSet(TreeSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <T> ConcurrentSkipListSet<T> concurrentSkipListSet(ConcurrentSkipListSet<T> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> Map<K, V> map(@Items Map<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> HashMap<K, V> hashMap(@Items HashMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> LinkedHashMap<K, V> linkedHashMap(@Items LinkedHashMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> SortedMap<K, V> sortedMap(@Items SortedMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> NavigableMap<K, V> navigableMap(@Items NavigableMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> TreeMap<K, V> treeMap(@Items TreeMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> ConcurrentMap<K, V> concurrentMap(@Items ConcurrentMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> ConcurrentHashMap<K, V> concurrentHashMap(@Items ConcurrentHashMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> ConcurrentNavigableMap<K, V> concurrentNavigableMap(
                @Items ConcurrentNavigableMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        @Series(batchSize = 2)
        <K, V> ConcurrentSkipListMap<K, V> concurrentSkipListMap(
                @Items ConcurrentSkipListMap<K, V> items, Consumer<Object> seen) {
            return seen(items, seen);
        }

        private static <C> C seen(C slice, Consumer<Object> seen) {
            seen.accept(slice);
            return slice;
        }
    }

    static class Inputs {

        @Series
        <R> List<R> list(List<String> items, Function<List<String>, R> body) {
            return Collections.singletonList(body.apply(items));
        }

        @Series
        <R> List<R> set(Set<String> items, Function<Set<String>, R> body) {
            return Collections.singletonList(body.apply(items));
        }

        @Series
        <R> List<R> map(@Items Map<String, Integer> items, Function<Map<String, Integer>, R> body) {
            return Collections.singletonList(body.apply(items));
        }

        @Parallel
        EnumMap<DayOfWeek, Integer> numbers(EnumSet<DayOfWeek> days) {
            EnumMap<DayOfWeek, Integer> numbers = new EnumMap<>(DayOfWeek.class);
            days.forEach(day -> numbers.put(day, day.getValue()));
            return numbers;
        }

        @Parallel
        EnumSet<DayOfWeek> days(EnumMap<DayOfWeek, Integer> numbers) {
            return EnumSet.copyOf(numbers.keySet());
        }

        @Parallel(batchSize = 2)
        long[] sums(int[] numbers) {
            return new long[] {IntStream.of(numbers).sum()};
        }

        @Parallel
        double[] scaled(int factor, double... numbers) {
            return new double[] {numbers[0] * factor};
        }

        @Parallel(batchSize = 2)
        String[] joined(String separator, String... words) {
            return new String[] {String.join(separator, words)};
        }

        @Parallel
        <T> T[] same(T[] items) {
            return items;
        }

        @Parallel
        <T> CompletableFuture<T[]> sameLater(T[] items) {
            return CompletableFuture.completedFuture(items);
        }

        @Limited(1)
        CompletableFuture<int[]> later(int[] numbers, CountDownLatch go) {
            Latches.await(go);
            return CompletableFuture.completedFuture(numbers);
        }

        @Parallel(batchSize = 2)
        List<String> rows(@Items List<String> names, String sign, @Items int[] values, @Items Stream<Boolean> flags) {
            return List.of(names + sign + Arrays.toString(values) + flags.toList());
        }

        @Limited(value = 2, batchSize = 1_000)
        List<Integer> sizes(Collection<? extends Number> ids) {
            return List.of(ids.size());
        }

        @Parallel
        CompletableFuture<List<String>> describedLater(List<Integer> items) {
            return CompletableFuture.completedFuture(List.of(String.valueOf(items)));
        }

        @Parallel
        Stream<String> describedLazily(List<Integer> items) {
            return Stream.of(items.toString());
        }

        @Parallel
        Flux<String> describedOnDemand(List<Integer> items) {
            return Flux.just(items.toString());
        }
    }

    abstract static class Handler<I, O> {

        @Parallel
        O handle(I input) {
            return convert(input);
        }

        abstract O convert(I input);
    }

    static class Lengths extends Handler<Set<String>, List<Integer>> {

        @Override
        List<Integer> convert(Set<String> words) {
            return List.of(String.join("", words).length());
        }
    }

    static class Batches extends Handler<long[], String[]> {

        @Override
        String[] convert(long[] ids) {
            return new String[] {Arrays.toString(ids)};
        }
    }

    interface Tagging {

        @Parallel
        List<String> tag(List<String> tags, @Items List<Integer> ids);
    }

    static class Tagger implements Tagging {

        @Override
        public List<String> tag(List<String> tags, List<Integer> ids) {
            return List.of(tags.toString() + ids);
        }
    }
}
