package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.support.StandaloneFanOut;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanUtils;
import org.springframework.util.SerializationUtils;

/** A slice of one item is not an {@code ArrayList}, and a method must not be able to tell. */
class SliceListTests {

    @Test
    @SuppressWarnings("ModifyingCollectionWithItself") // An ArrayList allows it.
    void everyChangeHasTheEffectThatItHasOnAnArrayList() {
        List<Consumer<List<String>>> changes = List.of(
                list -> {},
                list -> list.add("a"),
                list -> list.add(0, null),
                list -> list.set(0, "a"),
                list -> list.remove("m"),
                list -> list.removeIf("m"::equals),
                list -> list.addAll(list),
                list -> list.replaceAll(String::toUpperCase),
                list -> list.subList(0, 1).add("z"),
                List::clear,
                list -> {
                    list.add("a");
                    list.sort(null);
                });
        for (Consumer<List<String>> change : changes) {
            List<String> expected = new ArrayList<>(List.of("m"));
            List<String> slice = sliceOf("m");
            change.accept(expected);
            change.accept(slice);
            assertThat(slice).isEqualTo(expected).hasSameHashCodeAs(expected).hasToString(expected.toString());
        }
    }

    @Test
    void aChangeSaysWhatItDid() {
        assertThat(sliceOf("m").set(0, "a")).isEqualTo("m");
        assertThat(sliceOf("m").remove(0)).isEqualTo("m");
        assertThat(sliceOf("m").addAll(List.of("a"))).isTrue();
        assertThat(sliceOf("m").addAll(List.of())).isFalse();
    }

    @Test
    void itRefusesWhatAnArrayListRefuses() {
        assertThatThrownBy(() -> sliceOf("m").get(1)).isInstanceOf(IndexOutOfBoundsException.class);
        List<String> slice = sliceOf("m");
        Iterator<String> reading = slice.iterator();
        slice.add("a");
        assertThatThrownBy(reading::next).isInstanceOf(ConcurrentModificationException.class);
        Iterator<String> again = slice.iterator();
        slice.remove(0);
        slice.addAll(List.of("b"));
        assertThatThrownBy(again::next).isInstanceOf(ConcurrentModificationException.class);
        Iterator<String> last = slice.iterator();
        slice.remove(0);
        slice.add("c");
        assertThatThrownBy(last::next).isInstanceOf(ConcurrentModificationException.class);
    }

    @Test
    void itCanBeSerializedAndRebuiltFromItsClass() {
        assertThat(SerializationUtils.clone((Serializable) sliceOf("m")))
                .isEqualTo(List.of("m"))
                .isInstanceOf(ArrayList.class);
        assertThat((List<?>) BeanUtils.instantiateClass(sliceOf("m").getClass()))
                .isEmpty();
    }

    private static List<String> sliceOf(String item) {
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            return fanOut.series()
                    .<String, List<String>, RuntimeException>mapBatches(List.of(item), 1, slice -> List.of(slice))
                    .get(0);
        }
    }
}
