package dev.fanout;

/**
 * Joins the results of two slices. It is applied in input order, on one thread, once every slice has ended. A slice
 * that returned null is left out. What a merger throws reaches the caller under every failure policy.
 *
 * <p>If {@code SKIP} leaves nothing to merge, the caller gets 0 from {@link Sum}, an empty collection, map, array or
 * {@code Optional}, or else null. For any other primitive it gets a {@link FanOutException}.
 *
 * @param <R> the method's result type
 */
@FunctionalInterface
public interface Merger<R> {

    /** Returns the result that covers both arguments, which is never null. */
    R merge(R earlier, R later);

    /** Adds {@code int} or {@code long} results, such as update counts. */
    final class Sum implements Merger<Number> {

        @Override
        public Number merge(Number earlier, Number later) {
            if (earlier instanceof Integer) {
                return earlier.intValue() + later.intValue();
            }
            return earlier.longValue() + later.longValue();
        }
    }
}
