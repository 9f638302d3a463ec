package dev.fanout;

/** A transaction cannot cross threads, so a call has to say what its slices do with it. */
public enum TransactionPolicy {
    /** Inside a transaction, run the slices one by one on the caller's thread. */
    JOIN,
    /** Run the slices outside the caller's transaction. The method's own transaction becomes one per slice. */
    DETACH,
    /**
     * The slices do not use the database, so run them side by side while the transaction waits. A slice that touches
     * the transaction fails the call.
     */
    FENCE
}
