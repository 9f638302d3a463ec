package dev.fanout;

/** What a failed slice does to the rest of its call. Under every policy an {@link Error} stops the call. */
public enum FailurePolicy {
    /** Start nothing more, let running slices finish, and throw the failure earliest in input order. */
    STOP,
    /** Start nothing more, interrupt and await running slices, and throw the failure first in time. */
    CANCEL,
    /** Run every slice, then throw a {@link FanOutException} that reports them all. */
    COLLECT,
    /** Run every slice, log the failures, and return the results of those that succeeded. */
    SKIP
}
