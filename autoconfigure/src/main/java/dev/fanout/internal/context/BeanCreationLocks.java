package dev.fanout.internal.context;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;

/**
 * Lets one thread at a time create the bean of one name for one request or session.
 *
 * <p>Other beans are not held up, so a constructor may fan out to slices that use them. Each thread knows the creations
 * that it is part of, also as a slice, so beans that need each other fail as they would on one thread, and never hang.
 */
final class BeanCreationLocks {

    private static final ThreadLocal<@Nullable Creation> ENCLOSING = new ThreadLocal<>();

    private record Key(Object owner, String name) {}

    private record Wait(Creation waiter, Creation awaited) {}

    private final ConcurrentMap<Key, Creation> running = new ConcurrentHashMap<>();

    @GuardedBy("waits")
    private final List<Wait> waits = new ArrayList<>();

    static Carrier<?> carrier() {
        return new HolderCarrier<Creation>() {
            @Override
            public @Nullable Creation capture(boolean blocking) {
                return blocking ? get() : null;
            }

            @Override
            @Nullable
            Creation get() {
                return ENCLOSING.get();
            }

            @Override
            void set(@Nullable Creation creation) {
                ENCLOSING.set(creation);
            }
        };
    }

    Object exclusively(Object owner, String name, Supplier<Object> getOrCreate) {
        Key key = new Key(owner, name);
        Creation own = new Creation(ENCLOSING.get());
        Creation other;
        while ((other = running.putIfAbsent(key, own)) != null) {
            await(other, own, name);
        }
        ENCLOSING.set(own);
        try {
            return getOrCreate.get();
        } finally {
            ENCLOSING.set(own.enclosing);
            running.remove(key);
            own.over.complete(true);
        }
    }

    private void await(Creation other, Creation own, String name) {
        Wait wait = new Wait(own, other);
        synchronized (waits) {
            if (needs(other, own)) {
                throw new BeanCurrentlyInCreationException(name);
            }
            waits.add(wait);
        }
        other.over.join();
        synchronized (waits) {
            waits.remove(wait);
        }
    }

    /** Whether {@code creation} cannot end before {@code waiter} has. */
    @GuardedBy("waits")
    private boolean needs(Creation creation, Creation waiter) {
        if (waiter.isPartOf(creation)) {
            return true;
        }
        for (Wait wait : waits) {
            if (wait.waiter().isPartOf(creation) && needs(wait.awaited(), waiter)) {
                return true;
            }
        }
        return false;
    }

    private static final class Creation {

        final CompletableFuture<Boolean> over = new CompletableFuture<>();
        final @Nullable Creation enclosing;

        Creation(@Nullable Creation enclosing) {
            this.enclosing = enclosing;
        }

        boolean isPartOf(Creation other) {
            return enclosing != null && (enclosing == other || enclosing.isPartOf(other));
        }
    }
}
