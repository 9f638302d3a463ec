package dev.fanout.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutCall;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.slice.Slices;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A call as listeners and metrics see it. It refers to none of the user's objects, so it can outlive a dropped call. */
public final class CallStatus implements FanOutCall {

    private final long id;
    private final CallName name;
    private final Mode mode;
    private final Slots slots;
    private final EngineThreads clock;
    private final long startedAt;

    private volatile int limit;
    private volatile CallerBound.@Nullable Kind serial;
    private volatile long notStarted;

    @GuardedBy("this")
    private OptionalLong totalItems = OptionalLong.empty();

    @GuardedBy("this")
    private long unsuccessfulItems;

    @GuardedBy("this")
    private long failedItems;

    private final AtomicLong retries = new AtomicLong();
    private final AtomicLong hedges = new AtomicLong();

    CallStatus(long id, Job job, Placement placement, Slots slots, EngineThreads clock) {
        this.id = id;
        this.name = job.name();
        this.mode = job.settings().mode();
        this.limit = placement.limit();
        this.serial = placement.serial();
        this.slots = slots;
        this.clock = clock;
        this.startedAt = clock.now();
        if (job.input() instanceof Slices slices) {
            this.totalItems = OptionalLong.of(slices.itemCount());
        }
    }

    @Override
    public long id() {
        return id;
    }

    public CallName name() {
        return name;
    }

    @Override
    public String className() {
        return name.className();
    }

    @Override
    public String methodName() {
        return name.methodName();
    }

    @Override
    public String mode() {
        return mode.label();
    }

    @Override
    public int limit() {
        return limit;
    }

    @Override
    public synchronized Progress progress() {
        Duration elapsed = Duration.ofNanos(clock.now() - startedAt);
        return new Progress(unsuccessfulItems + slots.succeededItems(), failedItems, totalItems, elapsed);
    }

    /** Returns why the call lost its concurrency, or {@code none}. */
    public String serial() {
        CallerBound.Kind kind = serial;
        return kind == null ? "none" : kind.name().toLowerCase(Locale.ROOT);
    }

    /** Returns the number of slices that never started, once the call has finished. */
    public long notStarted() {
        return notStarted;
    }

    public long retries() {
        return retries.get();
    }

    public long hedges() {
        return hedges.get();
    }

    /** Lowers the limit to one slice at a time. */
    public void serialize(CallerBound.Kind kind) {
        if (limit > 1) {
            serial = kind;
            limit = 1;
        }
    }

    synchronized void setTotalItems(long items) {
        totalItems = OptionalLong.of(items);
    }

    synchronized void countUnsuccessful(Outcome.State state, int items) {
        unsuccessfulItems += state == Outcome.State.ABANDONED ? 0 : items;
        failedItems += state == Outcome.State.FAILED ? items : 0;
    }

    void countRepeat(boolean isHedge) {
        (isHedge ? hedges : retries).incrementAndGet();
    }

    void setNotStarted(long slices) {
        notStarted = slices;
    }
}
