package dev.fanout.internal.limit;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The permits that calls queue for: either those of a limit, or a <em>loan</em>, which is the one permit that a slice
 * lends to its nested calls. Guarded by the limiter's lock.
 */
final class PermitPool {

    final String limitName;
    final SequencedSet<Waiter> queue = new LinkedHashSet<>();

    /** Whether a nested slice has the permit now. Never set on a limit's main pool. */
    boolean lent;

    PermitPool(String limitName) {
        this.limitName = limitName;
    }

    @Nullable
    Waiter first() {
        return queue.isEmpty() ? null : queue.getFirst();
    }
}
