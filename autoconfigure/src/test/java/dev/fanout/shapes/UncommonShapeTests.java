package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.entry;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.testing.Apps;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class UncommonShapeTests {

    @Test
    void repeatsInAnArrayAreCountedTogether() {
        with(service -> {
            assertThat(service.countNumbers(new int[] {7, 3, 7, 9, 3, 7}))
                    .containsExactly(entry(7, 3), entry(3, 2), entry(9, 1));
            assertThat(service.countWords(new String[] {"a", "b", "a"})).containsExactly(entry("a", 2), entry("b", 1));
        });
    }

    @Test
    void theFirstOfSeveralInputsStandsForTheRowInAReport() {
        with(service -> assertThatExceptionOfType(FanOutException.class)
                .isThrownBy(() -> service.failInStep(List.of("a", "b"), List.of(1, 2)))
                .satisfies(failure -> assertThat(failure.report().outcomes())
                        .extracting(Outcome::items)
                        .containsExactly(List.of("a"), List.of("b"))));
    }

    @Test
    void enumContainersAreMadeFromTheSignatureWhenNoSliceReturnsOne() {
        with(service -> {
            assertThat(service.noDays(List.of(1, 2)))
                    .isInstanceOf(EnumSet.class)
                    .isEmpty();
            assertThat(service.noHours(List.of(1, 2)))
                    .isInstanceOf(EnumMap.class)
                    .isEmpty();
        });
    }

    @Test
    void aJoinedSetTakesItsOrderFromTheFirstResultWithElementsOrElseFromTheFirst() {
        SortedSet<Integer> reversed = new TreeSet<>(Comparator.reverseOrder());
        SortedSet<Integer> filled = new TreeSet<>(reversed);
        filled.addAll(List.of(1, 2));
        with(service -> {
            assertThat(service.unite(List.of(Set.of(), filled, Set.of(3)))).containsExactly(3, 2, 1);
            assertThat(service.unite(List.of(reversed, Set.of())))
                    .isInstanceOfSatisfying(
                            SortedSet.class,
                            union -> assertThat(union.comparator()).isNotNull());
        });
    }

    @Test
    void enumSetsAreUnitedInTheOrderOfTheirConstants() {
        with(service -> assertThat(service.days(List.of(DayOfWeek.FRIDAY, DayOfWeek.MONDAY)))
                .containsExactly(DayOfWeek.MONDAY, DayOfWeek.FRIDAY));
    }

    @Test
    void aJoinedMapTakesItsOrderFromTheFirstResultWithEntries() {
        SortedMap<Integer, String> filled = new TreeMap<>(Comparator.reverseOrder());
        filled.putAll(Map.of(1, "a", 2, "b"));

        with(service -> assertThat(service.uniteMaps(List.of(Map.of(), filled, Map.of(3, "c")))
                        .keySet())
                .containsExactly(3, 2, 1));
    }

    @Test
    void aConcurrentMapIsSortedOnlyIfItsSlicesAre() {
        with(service -> {
            assertThat(service.copy(new ConcurrentHashMap<>(Map.of(1, 1, 2, 2))))
                    .isInstanceOf(ConcurrentHashMap.class);
            assertThat(service.copy(new ConcurrentSkipListMap<>(Map.of(1, 1, 2, 2))))
                    .isInstanceOf(ConcurrentSkipListMap.class);
            assertThat(service.typesOfSlices(new ConcurrentHashMap<>(Map.of(1, 1))))
                    .containsExactly(ConcurrentHashMap.class);
        });
    }

    @Test
    void arraysOfDifferentTypesAreJoinedAsTheDeclaredOne() {
        with(service -> assertThat(service.flatten(List.of(new Integer[] {1}, new Double[] {2.0})))
                .isExactlyInstanceOf(Number[].class)
                .containsExactly(1, 2.0));
    }

    @Test
    void theItemsOfAnIdentitySetAreNoRepeatsThoughTheyAreEqual() {
        Set<List<Integer>> twins = Collections.newSetFromMap(new IdentityHashMap<>());
        twins.addAll(List.of(new ArrayList<>(), new ArrayList<>()));

        with(service -> assertThat(service.byIdentity(twins)).hasSize(2));
    }

    private static void with(Consumer<Service> test) {
        Apps.runner().withBean(Service.class).run(context -> test.accept(context.getBean(Service.class)));
    }

    static class Service {

        @Limited(2)
        Map<Integer, Integer> countNumbers(int[] numbers) {
            return Map.of(numbers[0], numbers.length);
        }

        @Limited(2)
        Map<String, Integer> countWords(String[] words) {
            return Map.of(words[0], words.length);
        }

        @Limited(value = 2, onFailure = FailurePolicy.COLLECT)
        void failInStep(@Items List<String> names, @Items List<Integer> amounts) {
            throw new IllegalStateException();
        }

        @Limited(2)
        Set<Integer> unite(List<Set<Integer>> sets) {
            return sets.get(0);
        }

        @Limited(2)
        Map<Integer, String> uniteMaps(List<Map<Integer, String>> maps) {
            return maps.get(0);
        }

        @Limited(2)
        ConcurrentMap<Integer, Integer> copy(ConcurrentMap<Integer, Integer> map) {
            return map;
        }

        @Limited(2)
        List<Class<?>> typesOfSlices(ConcurrentMap<Integer, Integer> map) {
            return List.of(map.getClass());
        }

        @Limited(2)
        Set<DayOfWeek> days(List<DayOfWeek> days) {
            return EnumSet.copyOf(days);
        }

        @Limited(2)
        Number[] flatten(List<Number[]> arrays) {
            return arrays.get(0);
        }

        @Limited(2)
        Map<Object, Integer> byIdentity(Set<List<Integer>> lists) {
            return Map.of(new Object(), lists.size());
        }

        @Limited(2)
        EnumSet<DayOfWeek> noDays(List<Integer> weeks) {
            return null;
        }

        @Limited(2)
        EnumMap<DayOfWeek, Integer> noHours(List<Integer> weeks) {
            return null;
        }
    }
}
