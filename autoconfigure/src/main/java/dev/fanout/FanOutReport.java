package dev.fanout;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How the slices of a call ended.
 *
 * @param outcomes one per slice, in input order. With a lazy input, only the first 1,000 that did not succeed, unless
 *     the call keeps results under {@code COLLECT}. Skipped exceptions and the delivered values of a stream are left out.
 * @param counts the exact number of slices in each state that occurred
 */
public record FanOutReport(List<Outcome<Object, Object>> outcomes, Map<Outcome.State, Long> counts) {

    /** Returns the exact number of slices that ended in the given state. */
    public long count(Outcome.State state) {
        return counts.getOrDefault(state, 0L);
    }

    /** Returns the exact number of slices. */
    public long total() {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Gives counts alone, such as {@code 8 succeeded, 2 failed}. */
    @Override
    public String toString() {
        String summary = Stream.of(Outcome.State.values())
                .filter(state -> count(state) > 0)
                .map(state -> count(state) + " "
                        + state.name().toLowerCase(Locale.ROOT).replace('_', ' '))
                .collect(Collectors.joining(", "));
        return summary.isEmpty() ? "no slices" : summary;
    }
}
