package dev.fanout;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls the method once per slice of its collection argument, with a fixed number of slices in flight, and combines the
 * results in input order. A freed slot is refilled at once, however slow an earlier slice is.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Limited {

    /** The most slices in flight in one call. Give this, {@link #limit()} or {@link #limitString()}. */
    int value() default 0;

    /** An alias for {@link #value()}. */
    int limit() default 0;

    /** The limit as text, for a {@code ${placeholder}}. */
    String limitString() default "";

    /** The most items in one slice. */
    int batchSize() default 1;

    /** {@link #batchSize()} as text, for a {@code ${placeholder}}. */
    String batchSizeString() default "";

    /**
     * A SpEL expression on {@code #item} that gives its weight, a number of at least 0, such as {@code #item.tokens()}.
     * It counts towards {@link #batchWeight()} and the shared limit's {@code weight-rate}.
     */
    String weight() default "";

    /**
     * The most {@link #weight()} in one slice, or 0 for no limit. A heavier item goes alone. With the default
     * {@link #batchSize()}, only the weight ends a slice.
     */
    long batchWeight() default 0;

    /** What a failed slice does to the rest of the call. */
    FailurePolicy onFailure() default FailurePolicy.STOP;

    /** The longest that the whole call may take, waiting included, such as {@code 2s}. Empty means no limit. */
    String timeout() default "";

    /** The longest that one slice may run, such as {@code 500ms}. Empty means no limit. */
    String sliceTimeout() default "";

    /** Combines the slices' results: a bean's type, or a class with a no-argument constructor. */
    @SuppressWarnings("rawtypes")
    Class<? extends Merger> merger() default Merger.class;

    /** Whether the slices stay in a transaction or leave it to run side by side. */
    TransactionPolicy transaction() default TransactionPolicy.JOIN;

    /** The name of a limit under {@code fanout.limits} that every slice counts towards. */
    String sharedLimit() default "";

    /** How often a slice that the service refuses as overloaded takes a new turn at the {@link #sharedLimit()}. */
    int overloadRetries() default 0;

    /**
     * How many more times a slow slice may run at once, in slots that the call has no other use for. The first success
     * wins, so the method must be safe to repeat.
     */
    int hedges() default 0;

    /** A SpEL expression on {@code #item}. Slices with equal keys start in input order, {@link #perKey()} at a time. */
    String key() default "";

    /** The most slices in flight for one {@link #key()}. */
    int perKey() default 1;
}
