package dev.fanout.internal.fluent;

import dev.fanout.FanOut;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;

/** A plan's operations: what messages and tags call each, and what it asks of the engine. */
enum Operation {
    MAP("map"),
    FOR_EACH("forEach"),
    TO_MAP("toMap"),
    MAP_BATCHES("mapBatches"),
    ALL("all"),
    ZIP("zip"),
    SETTLE("settle"),
    FIRST("first"),
    MAP_ASYNC("mapAsync"),
    STREAM("stream"),
    REDUCE("reduce");

    @SuppressWarnings("ImmutableEnumChecker") // A record of strings.
    private final CallName callName;

    Operation(String method) {
        this.callName = new CallName(FanOut.class.getName(), method, "FanOut." + method);
    }

    CallName callName() {
        return callName;
    }

    /** {@code task} is the user's lambda, whose class tells one use of the operation from another. */
    Job job(CallSettings settings, Input input, Object task, Job.Body body, Joiner joiner) {
        Job.Completion completion = this == MAP_ASYNC ? Job.Completion.STAGE : Job.Completion.RETURN;
        Job.Goal goal = switch (this) {
            case SETTLE -> Job.Goal.REPORT;
            case FIRST -> Job.Goal.FIRST_SUCCESS;
            default -> Job.Goal.RESULTS;
        };
        return new Job(callName, settings, input, () -> body, completion, joiner, goal, task.getClass());
    }
}
