package dev.fanout.internal.transaction;

import dev.fanout.FanOutException;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.Field;
import java.util.AbstractSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Objects;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Keeps the slices of one call away from the database.
 *
 * <p>To Spring, a worker seems to be in a transaction, but its resources and synchronizations are collections that fail
 * the call when they are used. Spring's public API will not do for that: it binds only to keys that are known in
 * advance, and a caller with no transaction has none. Lazy loads bypass Spring, so {@link HibernateSessions} reports
 * those. Any thread may report a touch.
 */
final class Fence implements CallContext {

    private static final @Nullable ThreadLocal<@Nullable Object> RESOURCES = threadLocal("resources");
    private static final @Nullable ThreadLocal<@Nullable Object> SYNCHRONIZATIONS = threadLocal("synchronizations");

    private final CallName name;
    private final Consumer<FanOutException> onTouch;

    Fence(CallName name, Consumer<FanOutException> onTouch) {
        this.name = name;
        this.onTouch = onTouch;
    }

    /** Whether this version of Spring has the thread-locals that are replaced here. */
    static boolean isSupported() {
        return RESOURCES != null && SYNCHRONIZATIONS != null;
    }

    static @Nullable Fence onThisThread() {
        return (Fence) TransactionSynchronizationManager.getResourceMap().get(Fence.class);
    }

    /** Returns the fence of a call that one of these slices makes. A touch there fails both calls. */
    Fence nested(Consumer<FanOutException> onNestedTouch) {
        return new Fence(name, onTouch.andThen(onNestedTouch));
    }

    /** Fails the call, and returns the exception that is to stop the slice. */
    FanOutException touched(String how) {
        FanOutException failure = new FanOutException("A slice of " + name + " " + how
                + ", which transaction = FENCE forbids. Do that before or after the call, or set transaction = JOIN to"
                + " run the slices one by one in the caller's transaction.");
        onTouch.accept(failure);
        return failure;
    }

    @Override
    public void run(Runnable slices) {
        boolean wasActive = TransactionSynchronizationManager.isActualTransactionActive();
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            runWith(RESOURCES, new Resources(), () -> runWith(SYNCHRONIZATIONS, new Synchronizations(), slices));
        } finally {
            TransactionSynchronizationManager.setActualTransactionActive(wasActive);
        }
    }

    private static void runWith(@Nullable ThreadLocal<@Nullable Object> holder, Object value, Runnable task) {
        Object previous = Objects.requireNonNull(holder).get();
        holder.set(value);
        try {
            task.run();
        } finally {
            holder.set(previous);
        }
    }

    @SuppressWarnings("unchecked")
    private static @Nullable ThreadLocal<@Nullable Object> threadLocal(String name) {
        Field field = ReflectionUtils.findField(TransactionSynchronizationManager.class, name, ThreadLocal.class);
        return field != null && field.trySetAccessible()
                ? (ThreadLocal<@Nullable Object>) ReflectionUtils.getField(field, null)
                : null;
    }

    /** Other keys work as usual: clients of Redis and of brokers look theirs up too, and are what slices are for. */
    @SuppressWarnings("serial") // It never leaves its thread.
    private final class Resources extends HashMap<Object, Object> {

        /** The entry also keeps the map from becoming empty, when Spring would discard it. */
        Resources() {
            put(Fence.class, Fence.this);
        }

        @Override
        public @Nullable Object get(Object key) {
            if (key instanceof DataSource || (Library.JPA.isPresent() && key instanceof EntityManagerFactory)) {
                throw touched("ran a query or a transactional method");
            }
            return super.get(key);
        }
    }

    /** Every transaction manager reads these before it starts a transaction, whatever its resource. */
    private final class Synchronizations extends AbstractSet<Object> {

        @Override
        public boolean add(Object synchronization) {
            throw touched(
                    "registered a transaction synchronization, as an event for a @TransactionalEventListener does");
        }

        @Override
        public int size() {
            throw touched("started a transaction");
        }

        @Override
        public Iterator<Object> iterator() {
            throw touched("started a transaction");
        }
    }
}
