package dev.fanout;

/** A transaction cannot cross threads, so a call has to choose between it and concurrency. */
public enum TransactionPolicy {
    /** Inside a transaction, run the slices one by one on the caller's thread. */
    JOIN,
    /** Run the slices outside the caller's transaction. The method's own transaction becomes one per slice. */
    DETACH
}
