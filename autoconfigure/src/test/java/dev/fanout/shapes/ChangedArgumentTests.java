package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Series;
import dev.fanout.testing.App;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class ChangedArgumentTests {

    @RegisterExtension
    static final App app = new App(Editor.class);

    private final Editor editor = app.bean(Editor.class);

    @Test
    @SuppressWarnings("JdkObsolete") // Callers do pass one.
    void aListEndsAsThePlainMethodWouldLeaveIt() {
        List<Consumer<List<Integer>>> edits = List.of(
                list -> list.replaceAll(n -> n * 2), list -> list.removeIf(n -> n % 3 == 0), List::clear, list -> {
                    for (var each = list.listIterator(); each.hasNext(); ) {
                        each.add(-each.next());
                    }
                });
        List<Function<List<Integer>, List<Integer>>> kinds =
                List.of(ArrayList::new, LinkedList::new, CopyOnWriteArrayList::new);
        List<Integer> items = List.of(1, 3, 2, 1, 3, 4, 6, 2, 5);
        for (Consumer<List<Integer>> edit : edits) {
            List<Integer> expected = new ArrayList<>(items);
            edit.accept(expected);
            for (Function<List<Integer>, List<Integer>> kind : kinds) {
                List<Integer> single = kind.apply(items);
                List<Integer> batched = kind.apply(items);
                editor.each(single, edit);
                editor.batches(batched, edit);
                assertThat(single).isEqualTo(batched).isEqualTo(expected);
            }
        }
    }

    @Test
    void repeatsThatRanTogetherGoBackToTheirOwnPlaces() {
        List<Integer> items = new ArrayList<>(List.of(1, 2, 3, 1, 4, 2));

        editor.grouped(items, list -> list.removeIf(n -> n == 2));
        editor.grouped(items, list -> list.replaceAll(n -> n * 10));

        assertThat(items).containsExactly(10, 30, 10, 40);
    }

    @Test
    void arraysAndSeveralInputsAreWrittenBack() {
        int[] ints = {1, 2, 3};
        long[] longs = new long[3];
        double[] doubles = new double[3];
        String[] texts = new String[3];
        List<String> names = Arrays.asList("a", "b", "c");

        editor.rows(ints, longs, doubles, texts, names);

        assertThat(ints).containsExactly(2, 4, 6);
        assertThat(longs).containsExactly(2, 4, 6);
        assertThat(doubles).containsExactly(2, 4, 6);
        assertThat(texts).containsExactly("a", "b", "c");
        assertThat(names).containsExactly("aa", "bb", "cc");
    }

    @Test
    void setsViewsAndMapsGetOnlyWhatChanged() {
        Set<Integer> set = new TreeSet<>(List.of(1, 2, 3));
        Map<Integer, Integer> map = new LinkedHashMap<>(Map.of(1, 1, 2, 2, 3, 3, 4, 4, 5, 5));

        editor.collection(set, slice -> {
            List<Integer> next = slice.stream().map(n -> n + 1).toList();
            slice.clear();
            slice.addAll(next);
        });
        editor.collection(map.keySet(), slice -> slice.remove(1));
        editor.collection(map.values(), slice -> slice.remove(2));
        editor.map(map, slice -> {
            slice.remove(3);
            slice.computeIfPresent(4, (key, value) -> 40);
        });

        assertThat(set).containsExactly(2, 3, 4);
        assertThat(map).isEqualTo(Map.of(4, 40, 5, 5));
    }

    @Test
    void aDrainedQueueKeepsWhatArrivedMeanwhile() {
        Queue<Integer> queue = new ConcurrentLinkedQueue<>(List.of(1, 1, 1));

        editor.collection(queue, slice -> {
            slice.clear();
            queue.add(1);
        });

        assertThat(queue).containsExactly(1, 1);
    }

    @Test
    void changesBeforeAFailureAreKept() {
        List<Integer> items = new ArrayList<>(List.of(1, 2, 3));

        assertThatThrownBy(() -> editor.inSeries(items, list -> list.replaceAll(n -> 10 / (2 - n))))
                .isInstanceOf(ArithmeticException.class);

        assertThat(items).containsExactly(10, 2, 3);
    }

    @Test
    void whatASliceChangedBeforeItFailedIsKept() {
        List<Integer> items = new ArrayList<>(List.of(1, 2));

        assertThatThrownBy(() -> editor.inSeries(items, list -> {
                    list.set(0, 10);
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);

        assertThat(items).containsExactly(10, 2);
    }

    @Test
    void anArgumentThatRefusesTheChangeStaysAsItIs() {
        for (List<Integer> items : List.of(List.of(1, 2), Arrays.asList(1, 2))) {
            editor.each(items, list -> list.remove(/* element */ (Integer) 1));
            assertThat(items).containsExactly(1, 2);
        }
    }

    @Test
    void aListThatWasAlsoChangedFromOutsideIsNotOverwritten() {
        List<Integer> items = new ArrayList<>(List.of(1, 2));

        assertThatThrownBy(() -> editor.inSeries(items, list -> items.add(list.removeFirst())))
                .isInstanceOf(ConcurrentModificationException.class);

        assertThat(items).containsExactly(1, 2, 1, 2);
    }

    @Test
    void aWriteToASharedArgumentThatIsNotThreadSafeFailsTheCallEvenUnderSkip() {
        assertRefused(new ArrayList<String>(), errors -> errors.add("secret"));
        assertRefused(new ArrayList<>(List.of("a")), errors -> errors.set(0, "secret"));
        assertRefused(new HashSet<String>(), seen -> seen.add("secret"));
        assertRefused(new ArrayDeque<>(upTo(9)), Queue::poll);
        assertRefused(new HashMap<>(Map.of("n", 0)), counts -> counts.merge("n", 1, Integer::sum));
        assertRefused(
                new HashMap<>(Map.of("n", new ArrayList<String>())),
                groups -> groups.get("n").add("secret"));
        assertRefused(new StringBuilder(), log -> log.append("secret"));
    }

    private <S> void assertRefused(S shared, Consumer<S> write) {
        assertThatIllegalStateException()
                .isThrownBy(() -> editor.share(upTo(2), shared, write))
                .withMessageContainingAll("position 1 of Editor.share", "not thread-safe", "synchronizedList")
                .withMessageNotContaining("secret");
    }

    @Test
    void aFutureFailsForSuchAWriteToo() {
        assertThatThrownBy(editor.shareLater(upTo(2), new ArrayList<>(List.of(-1)))::join)
                .hasMessageContaining("not thread-safe");
    }

    @Test
    void readingASharedArgumentKeepsTheConcurrency() {
        CountDownLatch three = new CountDownLatch(3);

        editor.share(upTo(3), new ArrayList<>(List.of("a")), list -> list.forEach(each -> Latches.meet(three)));

        assertThat(three.getCount()).isZero();
    }

    @Test
    void writesThatCannotBeLostAreAllowed() {
        List<Integer> safe = Collections.synchronizedList(new ArrayList<>());
        List<Integer> inSeries = new ArrayList<>();

        editor.share(upTo(50), safe, list -> list.add(1));
        editor.shareInSeries(upTo(50), inSeries);

        assertThat(safe).hasSize(50);
        assertThat(inSeries).isEqualTo(upTo(50));
    }

    @Test
    void slicesThatStayOnTheCallersThreadMayWrite() {
        List<Integer> seen = new ArrayList<>();

        Apps.runner()
                .withPropertyValues("fanout.sequential=true")
                .withBean(Editor.class)
                .run(context -> context.getBean(Editor.class).share(upTo(3), seen, list -> list.add(1)));

        assertThat(seen).hasSize(3);
    }

    static class Editor {

        @Limited(3)
        void each(List<Integer> items, Consumer<List<Integer>> edit) {
            edit.accept(items);
        }

        @Limited(value = 3, batchSize = 2)
        void batches(List<Integer> items, Consumer<List<Integer>> edit) {
            edit.accept(items);
        }

        @Series
        void inSeries(List<Integer> items, Consumer<List<Integer>> edit) {
            edit.accept(items);
        }

        @Limited(value = 3, batchSize = 2)
        Map<Integer, Integer> grouped(List<Integer> items, Consumer<List<Integer>> edit) {
            edit.accept(items);
            return Map.of();
        }

        @Limited(value = 3, batchSize = 2)
        void collection(Collection<Integer> items, Consumer<Collection<Integer>> edit) {
            edit.accept(items);
        }

        @Limited(value = 3, batchSize = 2)
        void map(@Items Map<Integer, Integer> items, Consumer<Map<Integer, Integer>> edit) {
            edit.accept(items);
        }

        @Limited(3)
        void rows(
                @Items int[] ints,
                @Items long[] longs,
                @Items double[] doubles,
                @Items String[] texts,
                @Items List<String> names) {
            ints[0] *= 2;
            longs[0] = ints[0];
            doubles[0] = ints[0];
            texts[0] = names.get(0);
            names.replaceAll(name -> name + name);
        }

        @Limited(value = 3, onFailure = FailurePolicy.SKIP)
        <S> void share(List<Integer> items, S shared, Consumer<S> use) {
            use.accept(shared);
        }

        @Limited(3)
        CompletableFuture<Void> shareLater(@Items List<Integer> items, List<Integer> last) {
            last.set(0, items.get(0));
            return CompletableFuture.completedFuture(null);
        }

        @Series
        void shareInSeries(@Items List<Integer> items, List<Integer> seen) {
            seen.addAll(items);
        }
    }
}
