package dev.fanout;

/** A transaction cannot cross threads, so a call has to say what its slices do with it. */
public enum TransactionPolicy {
    /** Inside a transaction or a needed open-in-view session, run the slices one by one on the caller's thread. */
    JOIN,
    /**
     * Run the slices outside the caller's transaction, each with a connection of its own if it needs one. The method's
     * own transaction becomes one per slice.
     */
    DETACH,
    /**
     * The slices do not use the database, so run them side by side while the transaction waits. They may read and change
     * their own entities, and the transaction saves the changes. The method's own transaction spans the call.
     *
     * <p>A query, a lazy load, a transactional method or a transaction synchronization in a slice fails the call with a
     * {@link FanOutException}, under every {@link FailurePolicy}, and also where the caller has no transaction. A
     * connection taken straight from a {@code DataSource} is not noticed.
     *
     * <p>Acts as {@link #JOIN} with a lazy input, with a {@code Stream}, future or reactive result, under JTA, and where
     * the transaction holds anything but JDBC connections and Hibernate sessions.
     */
    FENCE
}
