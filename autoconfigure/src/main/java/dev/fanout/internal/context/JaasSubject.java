package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.Unchecked;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/** The caller's JAAS subject. It has no carrier, as it cannot be set on a thread, only around a task. */
record JaasSubject(@Nullable Subject subject) implements CallContext {

    @Override
    @SuppressWarnings("ReferenceEquality") // Equal subjects may still change apart.
    public void run(Runnable slices) {
        if (Subject.current() == subject) {
            slices.run();
            return;
        }
        try {
            Subject.callAs(subject, Executors.callable(slices));
        } catch (CompletionException wrapper) {
            throw Unchecked.rethrow(Objects.requireNonNull(wrapper.getCause()));
        }
    }
}
