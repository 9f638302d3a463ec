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
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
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
        EnumSet<DayOfWeek> noDays(List<Integer> weeks) {
            return null;
        }

        @Limited(2)
        EnumMap<DayOfWeek, Integer> noHours(List<Integer> weeks) {
            return null;
        }
    }
}
