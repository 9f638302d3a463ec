package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.testing.App;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Containers that compare or order their items in a way that their declared type does not show. */
@Timeout(60)
class OwnEqualityTests {

    @RegisterExtension
    static final App app = new App(Service.class);

    private final Service service = app.bean(Service.class);

    private static IdentityHashMap<Object, Boolean> sixEqualKeys() {
        IdentityHashMap<Object, Boolean> map = new IdentityHashMap<>();
        Stream.generate(ArrayList::new).limit(6).forEach(key -> map.put(key, true));
        return map;
    }

    @Test
    void everyItemOfAnIdentitySetOrMapIsVisited() {
        Set<Object> keys = sixEqualKeys().keySet();

        assertThat(service.map(Collections.unmodifiableMap(sixEqualKeys()), Map::size))
                .containsExactly(3, 3);
        assertThat(service.set(keys, Set::size)).containsExactly(3, 3);
        assertThat(service.set(Collections.unmodifiableSet(keys), Set::size)).containsExactly(3, 3);
        assertThat(service.results(List.of(1, 2), item -> sixEqualKeys().keySet()))
                .hasSize(12);
    }

    @Test
    void aCopyThatWouldShrinkFailsTheCall() {
        List<Integer> changed = new ArrayList<>(List.of(1));
        HashSet<List<Integer>> twins = new HashSet<>(List.of(changed, List.of()));
        changed.clear();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> service.hashSet(twins))
                .withMessageContaining("would lose some");
        assertThatIllegalStateException()
                .isThrownBy(() -> service.results(List.of(1, 2), item -> {
                    Set<Object> set = Collections.newSetFromMap(new IdentityHashMap<>());
                    set.add(new ArrayList<>());
                    return set;
                }))
                .withMessageContaining("would lose some");
    }

    @Test
    void lookUpsStillIgnoreCaseEvenBehindAWrapperOrAView() {
        Map<String, Integer> map = new LinkedCaseInsensitiveMap<>();
        Stream.of("1", "Accept", "Host", "Vary").forEach(name -> map.put(name, name.length()));

        for (Map<String, Integer> each : List.of(map, Collections.unmodifiableMap(map))) {
            assertThat(service.map(each, slice -> slice.get("HOST"))).containsExactly(4, null);
            assertThat(service.set(each.keySet(), slice -> slice.contains("vary")))
                    .containsExactly(false, true);
            assertThat(service.same(each).get("accept")).isEqualTo(6);
        }
        assertThat(service.map(Map.of("a", 1, "A", 2), Map::size)).containsExactly(2);
    }

    @Test
    void aCollectionResultIsUnitedOnlyIfTheSlicesReturnSets() {
        List<Integer> items = List.of(1, 2, 3, 4, 0);

        assertThat(service.results(items, n -> n == 0 ? List.of() : Set.of(n % 2 + 1_000)))
                .isInstanceOf(Set.class)
                .containsExactly(1_001, 1_000);
        assertThat(service.results(items, n -> n == 0 ? List.of(0) : Set.of(n % 2)))
                .containsExactly(1, 0, 1, 0, 0);
        assertThat(service.results(items, n -> new TreeSet<>(Set.of(n)))).containsExactly(0, 1, 2, 3, 4);
        assertThat(service.results(List.of(1, 1), n -> List.of(Set.of(n)))).containsExactly(Set.of(1), Set.of(1));
    }

    @Test
    void aPriorityQueueIsPolledInItsOwnOrder() {
        Queue<Integer> queue = new PriorityQueue<>(Comparator.reverseOrder());
        queue.addAll(List.of(1, 5, 2, 4, 3));

        Queue<Integer> same = service.same(queue);

        assertThat(Stream.generate(same::poll).limit(5)).containsExactly(5, 4, 3, 2, 1);
        assertThat(service.heads(queue)).containsExactly(5, 3, 1);
    }

    static class Service {

        @Limited(value = 2, batchSize = 3)
        @SuppressWarnings("NonApiType") // No identity set is of this type.
        void hashSet(HashSet<List<Integer>> items) {}

        @Limited(value = 2, batchSize = 3)
        <T, R> List<R> set(Set<T> items, Function<Set<T>, R> body) {
            return Collections.singletonList(body.apply(items));
        }

        @Limited(value = 2, batchSize = 3)
        <K, V, R> List<R> map(@Items Map<K, V> items, Function<Map<K, V>, R> body) {
            return Collections.singletonList(body.apply(items));
        }

        @Limited(2)
        Collection<Object> results(List<Integer> items, Function<Integer, Collection<Object>> body) {
            return body.apply(items.get(0));
        }

        @Limited(value = 2, batchSize = 2)
        Map<String, Integer> same(Map<String, Integer> items) {
            return items;
        }

        @Limited(value = 2, batchSize = 2)
        Queue<Integer> same(Queue<Integer> items) {
            return items;
        }

        @Limited(value = 2, batchSize = 2)
        List<Integer> heads(Queue<Integer> items) {
            return List.of(items.peek());
        }
    }
}
