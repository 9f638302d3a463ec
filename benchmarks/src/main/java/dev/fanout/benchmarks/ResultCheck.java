package dev.fanout.benchmarks;

import dev.fanout.Outcome;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.util.ObjectUtils;

/** Checks a result for size and order. */
final class ResultCheck {

    private ResultCheck() {}

    /** Compares the elements of a collection or an array, the values of a map, or a lone value, with {@code expected}. */
    static void verify(Object result, List<?> expected) {
        Collection<?> actual = elementsOf(result);
        if (actual.size() != expected.size()) {
            throw new IllegalStateException("Expected " + expected.size() + " results, but got " + actual.size());
        }
        int index = 0;
        for (Object element : actual) {
            Object value = element instanceof Outcome<?, ?> outcome ? outcome.value() : element;
            if (!Objects.equals(value, expected.get(index))) {
                throw new IllegalStateException("Result " + index + " is wrong or out of order");
            }
            index++;
        }
    }

    private static Collection<?> elementsOf(Object result) {
        if (result instanceof Collection<?> collection) {
            return collection;
        }
        if (result instanceof Map<?, ?> map) {
            return map.values();
        }
        return result.getClass().isArray() ? Arrays.asList(ObjectUtils.toObjectArray(result)) : List.of(result);
    }
}
