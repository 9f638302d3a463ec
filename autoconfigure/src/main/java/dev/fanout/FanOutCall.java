package dev.fanout;

/** A call in progress, as a {@link FanOutListener} sees it. */
public interface FanOutCall {

    /** Returns a number that no other call on the same executor has. */
    long id();

    /** Returns the qualified name of the method's class, or of {@link FanOut} for a plan. */
    String className();

    /** Returns the name of the method, or of a plan's operation. */
    String methodName();

    /** Returns {@code Series}, {@code Parallel} or {@code Limited}. */
    String mode();

    /** Returns the most slices that this call may have in flight. */
    int limit();

    /** Returns how far the call has come. */
    Progress progress();
}
