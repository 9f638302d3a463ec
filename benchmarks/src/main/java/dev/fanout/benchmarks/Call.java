package dev.fanout.benchmarks;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** What is timed, and the check of its result, which is not. */
record Call(Callable<?> body, Consumer<Object> check) {

    static Call expecting(List<?> expected, Callable<?> body) {
        return new Call(body, result -> ResultCheck.verify(result, expected));
    }

    /** Returns this call, with a further check that the feature under test was really at work. */
    Call alsoChecking(Runnable feature) {
        return new Call(body, check.andThen(result -> feature.run()));
    }
}
