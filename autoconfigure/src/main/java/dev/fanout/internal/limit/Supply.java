package dev.fanout.internal.limit;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What calls queue for: the permits of a limit, or the one permit that a slice lends to its nested calls. Guarded by the
 * limiter's lock.
 */
final class Supply {

    final String limitName;
    final Set<Waiter> queue = new LinkedHashSet<>();

    /** Whether a nested slice has the permit now. Never set on a limit's own supply. */
    boolean lent;

    Supply(String limitName) {
        this.limitName = limitName;
    }

    @Nullable
    Waiter first() {
        return queue.isEmpty() ? null : queue.iterator().next();
    }
}
