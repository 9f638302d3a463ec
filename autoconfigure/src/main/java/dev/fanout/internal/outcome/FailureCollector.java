package dev.fanout.internal.outcome;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.FanOutReport;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.internal.job.Job;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Gathers what went wrong in a call, decides what its caller gets, and logs whatever that leaves out. */
public final class FailureCollector {

    private final Job job;
    private final FailureLog log;

    @GuardedBy("this")
    private @Nullable StopReason reason;

    /** The slice's failure that the policy throws, or names as the cause. */
    @GuardedBy("this")
    private @Nullable Throwable chosen;

    @GuardedBy("this")
    private long chosenIndex;

    /** Where a loop would have returned, and so met no later failure. */
    @GuardedBy("this")
    private long finalResultIndex = Long.MAX_VALUE;

    @GuardedBy("this")
    private @Nullable Error firstError;

    public FailureCollector(Job job) {
        this.job = job;
        this.log = new FailureLog(job.name());
    }

    public FailureLog log() {
        return log;
    }

    public synchronized void add(long index, Throwable failure) {
        noteError(failure);
        if (chosen == null || (index < chosenIndex && job.policy() != FailurePolicy.CANCEL)) {
            chosen = failure;
            chosenIndex = index;
        }
        log.add(index, failure);
    }

    /** Says that the slice at this index gave a result that ends the call. */
    public synchronized void addFinalResult(long index) {
        finalResultIndex = Math.min(finalResultIndex, index);
    }

    /** Adds what a slice threw after its outcome had been decided. No report will have it. */
    public void addLate(long index, Throwable failure) {
        noteError(failure);
        log.logNow(index, failure);
    }

    public synchronized void add(StopReason next) {
        if (reason == null || next.outranks(reason.kind())) {
            reason = next;
        }
        if (next.cause() != null) {
            log.addOfCall(next.cause());
            noteError(next.kind() == StopReason.Kind.INPUT_FAILED ? next.cause() : null);
        }
    }

    private synchronized void noteError(@Nullable Throwable failure) {
        if (firstError == null && failure instanceof Error error) {
            firstError = error;
        }
    }

    /** Logs the failures that are certain never to be thrown, as a long call would otherwise sit on them. */
    public void logThoseNeverThrown() {
        StopReason.Kind kind = stoppedBy();
        boolean mayBeThrown = kind == StopReason.Kind.NESTED_TOO_DEEP || kind == StopReason.Kind.REFUSED;
        if (kind == StopReason.Kind.CANCELLED || (job.policy() == FailurePolicy.SKIP && !mayBeThrown)) {
            log.flushExceptions();
        }
    }

    private synchronized StopReason.@Nullable Kind stoppedBy() {
        return reason == null ? null : reason.kind();
    }

    public synchronized boolean hasFailures() {
        return chosen != null;
    }

    /** Whether every slice ran and succeeded. */
    public synchronized boolean isClean() {
        return reason == null && chosen == null;
    }

    /** Returns what the caller of a call that has ended is thrown, if anything, and logs the other failures. */
    @SuppressWarnings("ReferenceEquality") // A nested call's exception has a report too, but not this one.
    public @Nullable Throwable conclude(FanOutReport report, boolean mayThrowInterrupted) {
        Throwable failure = choose(report, mayThrowInterrupted);
        boolean reported = failure == null
                ? job.goal() == Job.Goal.REPORT
                : failure instanceof FanOutException own && own.report() == report;
        if (failure instanceof FanOutException && stoppedBy() == StopReason.Kind.REFUSED) {
            // Each running slice meets the same refusal.
            log.dropRepeatsOf(failure);
        }
        log.close(failure, reported && job.policy() != FailurePolicy.SKIP);
        return failure;
    }

    private synchronized @Nullable Throwable choose(FanOutReport report, boolean mayThrowInterrupted) {
        if (reason == null || !reason.outranks(StopReason.Kind.SLICE_CANCELLING)) {
            return byPolicy(report);
        }
        if (firstError != null && reason.kind() != StopReason.Kind.CANCELLED) {
            return firstError;
        }
        String name = job.name().signature();
        String counts = " (" + report + ")";
        Throwable cause = reason.cause();
        return switch (reason.kind()) {
            case SLICE, SLICE_CANCELLING, SATISFIED -> null;
            case CONTEXT_LOST -> Optional.ofNullable(byPolicy(report)).orElse(cause);
            case INPUT_FAILED -> job.policy() == FailurePolicy.STOP && chosen != null ? chosen : cause;
            case NESTED_TOO_DEEP, REFUSED -> cause;
            case ABORTED ->
                cause instanceof Error && !(cause instanceof OutOfMemoryError)
                        ? cause
                        : new FanOutException(name + " stopped because " + reason.text() + counts, cause, report);
            case OUT_OF_MEMORY -> new OutOfMemoryError(name + " ran out of memory" + counts);
            case TIMED_OUT -> new FanOutTimeoutException(name + " ran past " + reason.text() + counts, chosen, report);
            case CANCELLED -> new CancellationException(name + " was cancelled");
            case INTERRUPTED -> {
                String message = name + " was interrupted" + counts;
                InterruptedException interrupted = new InterruptedException(message);
                yield mayThrowInterrupted ? interrupted : new FanOutException(message, interrupted, report);
            }
        };
    }

    @GuardedBy("this")
    private @Nullable Throwable byPolicy(FanOutReport report) {
        if (chosenIndex > finalResultIndex && job.policy() != FailurePolicy.CANCEL) {
            return firstError;
        }
        if (job.policy() == FailurePolicy.STOP || job.policy() == FailurePolicy.CANCEL) {
            return chosen;
        }
        if (firstError != null || job.goal() == Job.Goal.REPORT || job.policy() == FailurePolicy.SKIP) {
            return firstError;
        }
        if (job.goal() == Job.Goal.FIRST_SUCCESS) {
            return new FanOutException(job.name() + " had no success (" + report + ")", chosen, report);
        }
        return chosen == null
                ? null
                : new FanOutException(
                        job.name() + " failed, first at index " + chosenIndex + " (" + report + ")", chosen, report);
    }
}
