package dev.fanout.internal.fluent;

import dev.fanout.FanOut;
import dev.fanout.internal.engine.CallName;

/** A plan's operations, as messages and tags name them. */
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
}
