package com.acme.context;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** An application's static thread-locals, in a sibling of the package that it scans. */
public final class Current {

    public static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    public static final ThreadLocal<Object> PLAIN = new ThreadLocal<>();
    public static final ThreadLocal<Object> WITH_INITIAL_VALUE = ThreadLocal.withInitial(Object::new);
    public static final ThreadLocal<String> REQUIRED = ThreadLocal.withInitial(() -> {
        throw new IllegalStateException("Not set");
    });

    private Current() {}

    public static void clear() {
        List.of(TENANT, PLAIN, WITH_INITIAL_VALUE, REQUIRED, Custom.REGION).forEach(ThreadLocal::remove);
    }

    /** Its class file does not name {@code ThreadLocal} as a field's type. */
    public interface Custom {
        Region REGION = new Region();
    }

    public static class Region extends InheritableThreadLocal<String> {}

    public static class User {}

    public record Ticket(UUID id, Optional<LocalDate> day) {}

    @Entity
    public static class Account {
        @Id
        int id;
    }
}
