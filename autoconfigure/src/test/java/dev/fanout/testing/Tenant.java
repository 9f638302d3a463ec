package dev.fanout.testing;

import org.springframework.core.task.TaskDecorator;

/** A thread-local of the application's own, and the decorator that it would write to carry it to {@code @Async}. */
public final class Tenant {

    public static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private Tenant() {}

    public static TaskDecorator decorator() {
        return task -> {
            String tenant = TENANT.get();
            return () -> {
                TENANT.set(tenant);
                try {
                    task.run();
                } finally {
                    TENANT.remove();
                }
            };
        };
    }
}
