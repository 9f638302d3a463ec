package dev.fanout.internal.outcome;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOut;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.Causes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sees that no failure of a call vanishes, and that a million of them do not flood the log. */
public final class FailureLog {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);
    private static final int MAX_LOGGED = 10;

    /** {@code index} is empty for a failure of the call itself, such as of its input. */
    private record Entry(OptionalLong index, Throwable failure) {}

    private final CallName name;

    /** Failures that may yet be thrown or reported. */
    @GuardedBy("this")
    private final List<Entry> held = new ArrayList<>();

    @GuardedBy("this")
    private long count;

    private final AtomicLong lateCount = new AtomicLong();

    FailureLog(CallName name) {
        this.name = name;
    }

    synchronized void add(long index, Throwable failure) {
        if (++count <= MAX_LOGGED) {
            held.add(new Entry(OptionalLong.of(index), failure));
        }
    }

    synchronized void addOfCall(Throwable failure) {
        if (held.size() < 2 * MAX_LOGGED) {
            held.add(new Entry(OptionalLong.empty(), failure));
        }
    }

    void logNow(long index, Throwable failure) {
        long late = lateCount.incrementAndGet();
        if (late <= MAX_LOGGED) {
            log(new Entry(OptionalLong.of(index), failure));
        } else if (late == MAX_LOGGED + 1) {
            logger.warn(
                    "More slices of {} failed after their time was up; only the first {} are logged", name, MAX_LOGGED);
        }
    }

    public void logOfCallNow(Throwable failure) {
        log(new Entry(OptionalLong.empty(), failure));
    }

    /** Logs the slices' exceptions so far. */
    void flushExceptions() {
        take(entry -> entry.index().isPresent() && !(entry.failure() instanceof Error))
                .forEach(this::log);
    }

    /** Drops the failures that say the same as this one, however they have been wrapped. */
    synchronized void dropRepeatsOf(Throwable thrown) {
        held.removeIf(entry ->
                Causes.of(entry.failure()).anyMatch(cause -> Objects.equals(cause.getMessage(), thrown.getMessage())));
    }

    /** Logs what the caller, who gets {@code thrown} and perhaps a report, will not see. */
    @SuppressWarnings("ReferenceEquality") // Equal exceptions are still two failures.
    public void close(@Nullable Throwable thrown, boolean reported) {
        Throwable cause = reported && thrown != null ? thrown.getCause() : null;
        take(entry -> entry.failure() != thrown
                        && entry.failure() != cause
                        && !(reported && entry.index().isPresent()))
                .forEach(this::log);
        long total = count();
        if (total > MAX_LOGGED && !reported) {
            logger.warn("{} slices of {} failed; only the first {} are logged", total, name, MAX_LOGGED);
        }
    }

    private synchronized long count() {
        return count;
    }

    private synchronized List<Entry> take(Predicate<Entry> due) {
        List<Entry> taken =
                held.isEmpty() ? List.of() : held.stream().filter(due).toList();
        held.removeIf(due);
        return taken;
    }

    private void log(Entry entry) {
        if (entry.index().isPresent()) {
            logger.warn(
                    "The slice of {} at index {} failed", name, entry.index().getAsLong(), entry.failure());
        } else {
            logger.warn("{} met a failure that its caller was not given", name, entry.failure());
        }
    }
}
