package dev.fanout;

/**
 * Joins the results of two slices. It is applied in input order, on one thread, once every slice has ended. A slice
 * that returned null is left out.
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
