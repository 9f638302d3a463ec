package dev.fanout.internal.context.application;

import dev.fanout.internal.job.CallerBound;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Something that chooses the database by the state of the thread that asks.
 *
 * @param name what it answers, for messages
 * @param fix how to stop the check, or nothing
 */
record TenantSource(String name, String fix, Supplier<@Nullable Object> tenant) {

    /** A source may throw on a thread that has no tenant. The caller's may be one, if the slices need none. */
    @Nullable
    Object current() {
        try {
            return tenant.get();
        } catch (RuntimeException noTenant) {
            return noTenant.getClass();
        }
    }

    CallerBound mismatch() {
        return new CallerBound(
                CallerBound.Kind.CONTEXT,
                "would get another " + name + " on a worker than its caller has",
                "List the thread-local behind it in fanout.context.carry, or carry it with a TaskDecorator." + fix);
    }
}
