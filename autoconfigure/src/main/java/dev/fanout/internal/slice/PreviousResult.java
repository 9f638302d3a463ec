package dev.fanout.internal.slice;

import org.jspecify.annotations.Nullable;

/** Carries each result of a series to the next slice. One call's own: slices run one at a time. */
public final class PreviousResult implements Joiner {

    private final boolean reportsValues;
    private volatile @Nullable Object previous;

    /** Unless {@code reportsValues}, a result is garbage as soon as the next one replaces it. */
    public PreviousResult(@Nullable Object seed, boolean reportsValues) {
        this.previous = seed;
        this.reportsValues = reportsValues;
    }

    public @Nullable Object get() {
        return previous;
    }

    @Override
    public boolean keepsResults() {
        return false;
    }

    @Override
    public @Nullable Object keep(@Nullable Object result) {
        previous = result;
        return reportsValues ? result : null;
    }

    @Override
    public @Nullable Object join(@Nullable Object[] kept) {
        return previous;
    }
}
