package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.FanOutReport;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.job.Job;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Gathers what went wrong in a call, decides what its caller gets, and logs whatever that leaves out. */
final class Verdict {

    private final Job job;
    private final FailureLog log;

    @GuardedBy("this")
    private Halt halt = Halt.NONE;

    /** The failure that the policy throws or names as the cause. */
    @GuardedBy("this")
    private @Nullable Throwable chosen;

    @GuardedBy("this")
    private long chosenIndex;

    @GuardedBy("this")
    private @Nullable Error fatal;

    @GuardedBy("this")
    private @Nullable Object winner;

    private volatile long notStarted;

    Verdict(Job job) {
        this.job = job;
        this.log = new FailureLog(job.name());
    }

    synchronized void addFailure(long index, Throwable failure) {
        log.add(index, failure);
        noteFatal(failure);
        if (chosen == null || (index < chosenIndex && job.policy() != FailurePolicy.CANCEL)) {
            chosen = failure;
            chosenIndex = index;
        }
    }

    /** Adds what a slice threw after a timeout had decided its outcome. No report will have it. */
    void addLateFailure(long index, Throwable failure) {
        synchronized (this) {
            noteFatal(failure);
        }
        log.logNow(index, failure);
    }

    /** Logs the failures that are certain never to be thrown, as a call that is long or never ends would sit on them. */
    void logForgone() {
        if (forgoesFailures()) {
            log.flushExceptions();
        }
    }

    private synchronized boolean forgoesFailures() {
        return halt.kind() == Halt.Kind.CANCELLED
                || (job.policy() == FailurePolicy.SKIP && halt.kind() != Halt.Kind.RUNAWAY);
    }

    /** Logs what {@link #deliver} threw, if the caller turned away at that very moment. */
    void logUndelivered(Throwable failure) {
        log.logOfCallNow(failure);
    }

    synchronized void halt(Halt next) {
        Throwable cause = next.cause();
        if (cause != null) {
            log.addOfCall(cause);
            noteFatal(next.kind() == Halt.Kind.INPUT_FAILED ? cause : null);
        }
        if (next.outranks(halt)) {
            halt = next;
        }
    }

    synchronized void setWinner(@Nullable Object result) {
        if (winner == null) {
            winner = Page.cellOf(result);
        }
    }

    @GuardedBy("this")
    private void noteFatal(@Nullable Throwable failure) {
        if (fatal == null && failure instanceof Error error) {
            fatal = error;
        }
    }

    synchronized boolean hasFailures() {
        return chosen != null;
    }

    long notStarted() {
        return notStarted;
    }

    /** Returns the result of a call that is over, or throws its failure. */
    @SuppressWarnings("ReferenceEquality") // A nested call's exception has a report too, but not this one.
    @Nullable
    Object deliver(Ledger ledger, boolean mayThrowInterrupted) throws Throwable {
        FanOutReport report = wentToPlan() && job.goal() == Job.Goal.RESULTS ? null : ledger.report(job.joiner());
        Throwable failure = report == null ? null : failure(report, mayThrowInterrupted);
        if (report != null) {
            notStarted = report.count(Outcome.State.NOT_STARTED);
            boolean reported = failure == null
                    ? job.goal() == Job.Goal.REPORT
                    : failure instanceof FanOutException own && own.report() == report;
            log.close(failure, reported);
        }
        if (failure != null) {
            throw failure;
        }
        return switch (job.goal()) {
            case RESULTS -> ledger.join(job.joiner());
            case FIRST_SUCCESS -> winner();
            case REPORT -> report;
        };
    }

    private synchronized boolean wentToPlan() {
        return halt.kind() == Halt.Kind.NONE && chosen == null;
    }

    private synchronized @Nullable Object winner() {
        return Page.valueOf(Objects.requireNonNull(winner));
    }

    private synchronized @Nullable Throwable failure(FanOutReport report, boolean mayThrowInterrupted) {
        boolean throwsChosen = job.policy() == FailurePolicy.STOP || job.policy() == FailurePolicy.CANCEL;
        if (fatal != null && halt.kind() != Halt.Kind.CANCELLED && !(throwsChosen && halt.kind() == Halt.Kind.NONE)) {
            return fatal;
        }
        String name = job.name().signature();
        return switch (halt.kind()) {
            case NONE -> throwsChosen ? chosen : collected(report);
            case INPUT_FAILED, RUNAWAY -> halt.cause();
            case ABORTED ->
                halt.cause() instanceof Error error && !(error instanceof OutOfMemoryError)
                        ? error
                        : new FanOutException(
                                name + " stopped because " + halt.reason() + " (" + report + ")", halt.cause(), report);
            case TIMED_OUT ->
                new FanOutTimeoutException(name + " ran past " + halt.reason() + " (" + report + ")", chosen, report);
            case SATISFIED -> null;
            case CANCELLED -> new CancellationException(name + " was cancelled");
            case INTERRUPTED -> {
                InterruptedException interrupted = new InterruptedException(name + " was interrupted (" + report + ")");
                yield mayThrowInterrupted
                        ? interrupted
                        : new FanOutException(String.valueOf(interrupted.getMessage()), interrupted, report);
            }
        };
    }

    @GuardedBy("this")
    private @Nullable FanOutException collected(FanOutReport report) {
        if (job.goal() == Job.Goal.REPORT || job.policy() == FailurePolicy.SKIP) {
            return null;
        }
        String what =
                job.goal() == Job.Goal.FIRST_SUCCESS ? " had no success" : " failed, first at index " + chosenIndex;
        return new FanOutException(job.name() + what + " (" + report + ")", chosen, report);
    }
}
