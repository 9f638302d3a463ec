package dev.fanout.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class ResultCheckTests {

    private static final List<Object> EXPECTED = ItemType.INTEGER.results(3);

    @Test
    void acceptsTheExpectedResultsInAnyContainer() {
        for (Object result :
                List.of(List.of(0, 2, 4), new int[] {0, 2, 4}, new TreeMap<>(Map.of("a", 0, "b", 2, "c", 4)))) {
            assertThatNoException().isThrownBy(() -> ResultCheck.verify(result, EXPECTED));
        }
    }

    @Test
    void refusesTooFewOrTooManyResults() {
        assertRefused(List.of(0, 2), "Expected 3 results, but got 2");
        assertRefused(List.of(0, 2, 4, 6), "Expected 3 results, but got 4");
    }

    @Test
    void refusesResultsOutOfOrderOrMissing() {
        assertRefused(List.of(0, 4, 2), "Result 1 is wrong or out of order");
        assertRefused(Arrays.asList(0, 2, null), "Result 2 is wrong or out of order");
    }

    @Test
    void everyItemTypeHasDistinctResultsSoThatOrderShows() {
        for (ItemType type : ItemType.values()) {
            assertThat(Mapper.loop(type.items(100), type.task()))
                    .doesNotHaveDuplicates()
                    .isEqualTo(type.results(100));
        }
    }

    private static void assertRefused(Object result, String message) {
        assertThatIllegalStateException()
                .isThrownBy(() -> ResultCheck.verify(result, EXPECTED))
                .withMessage(message);
    }
}
