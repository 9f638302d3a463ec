package dev.fanout;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls the method once per slice of its collection argument, one slice at a time, and joins the results in input
 * order. A blocking method runs on the caller's thread unless it has a timeout to keep.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Series {

    /** The most items in one slice. */
    int batchSize() default 1;

    /** {@link #batchSize()} as text, for a {@code ${placeholder}}. */
    String batchSizeString() default "";

    /** What a failed slice does to the rest of the call. */
    FailurePolicy onFailure() default FailurePolicy.STOP;

    /** The longest that the whole call may take, waiting included, such as {@code 2s}. Empty means no limit. */
    String timeout() default "";

    /** The longest that one slice may run, such as {@code 500ms}. Empty means no limit. */
    String sliceTimeout() default "";

    /** Joins the slices' results: a bean's type, or a class with a no-argument constructor. */
    @SuppressWarnings("rawtypes")
    Class<? extends Merger> merger() default Merger.class;

    /** Whether the slices stay in a transaction or leave it to run side by side. */
    TransactionPolicy transaction() default TransactionPolicy.JOIN;

    /** The name of a limit under {@code fanout.limits} that every slice counts towards. */
    String sharedLimit() default "";
}
