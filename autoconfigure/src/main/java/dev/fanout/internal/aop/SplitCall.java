package dev.fanout.internal.aop;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.PreviousResult;
import dev.fanout.internal.slice.Slices;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One call of a method, whose arguments have been split into {@code input}. */
@SuppressWarnings("ArrayRecordComponent") // Calls are never compared.
record SplitCall(MethodPlan plan, Input input, @Nullable Object[] arguments, SliceInvoker invoker) {

    Job job() {
        PreviousResult previous = plan.joiner() != null
                ? null
                : new PreviousResult(
                        arguments[plan.splitter().previousPosition()],
                        plan.settings().onFailure() == FailurePolicy.COLLECT);
        Job job = new Job(
                plan.name(),
                plan.settings(),
                input,
                () -> body(previous),
                plan.adapter().completion(),
                Objects.requireNonNull(previous != null ? previous : plan.joiner()),
                Job.Goal.RESULTS);
        return SharedArguments.watch(job, plan.splitter(), arguments);
    }

    /** A body fills one array of arguments again and again, as one thread calls it. */
    private Job.Body body(@Nullable PreviousResult previous) {
        Splitter splitter = plan.splitter();
        ResultAdapter adapter = plan.adapter();
        @Nullable Object[] own = arguments.clone();
        return slice -> {
            splitter.put(slice, own);
            if (previous != null) {
                own[splitter.previousPosition()] = previous.get();
            }
            return adapter.slice(invoker, own);
        };
    }

    /** Returns what gives the caller's arguments the changes that slices will have made to theirs. */
    Runnable trackChanges() {
        if (!(input instanceof Slices slices) || plan.repeats() == Splitter.Repeats.DROP) {
            return () -> {};
        }
        slices.trackChanges();
        return () -> plan.splitter().writeBack(slices, arguments);
    }

    void closeInput() {
        plan.splitter().close(arguments);
    }
}
