package dev.fanout.internal.transaction;

import com.baomidou.dynamic.datasource.tx.TransactionContext;
import dev.fanout.FanOutException;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.context.Library;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.CallerBound.Kind;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.Transactions;
import dev.fanout.internal.slice.Slices;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Reads what Spring has bound to this thread: a transaction, or a resource that is held as if there were one. Workers
 * would not see its work, and would wait for connections while it keeps one.
 */
public final class CallerTransaction implements Transactions {

    private static final boolean HIBERNATE = Library.SPRING_ORM.isPresent() && Library.HIBERNATE.isPresent();

    private static final String USE_FENCE = "If they do not use the database, set transaction = FENCE to run them side"
            + " by side; that needs a blocking method with no Stream or other lazy input or result.";
    private static final String FENCE_IGNORED =
            "FENCE needs a blocking method with no lazy input or result. In place of"
                    + " a Stream, or an Iterable such as a Page, use a List.";
    private static final String NO_FENCE =
            "FENCE cannot help, as it guards only JDBC connections and Hibernate sessions, and not under JTA.";
    private static final String USE_DETACH = " With transaction = DETACH they run outside it, but each takes a"
            + " connection while the caller keeps its own, no rollback undoes their writes, and they must not load"
            + " lazy associations of the caller's entities.";

    @Override
    public @Nullable CallerBound current(Job job) {
        if (!Library.SPRING_TX.isPresent()) {
            return null;
        }
        Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
        boolean active = isActive();
        // A fenced slice only seems to have a transaction, and the calls that it makes take its fence along.
        if ((!active && resources.isEmpty()) || Fence.onThisThread() != null) {
            return null;
        }
        if (HIBERNATE && resources.values().stream().anyMatch(HibernateSessions::hasOwnFilters)) {
            return new CallerBound(
                    Kind.CONTEXT,
                    "was called with Hibernate filters that a session on another thread would not have",
                    USE_FENCE + " If they do, keep transaction = JOIN on a blocking method, or declare the filters with"
                            + " @FilterDef(autoEnabled = true) and parameter resolvers.");
        }
        // Open-in-view and the SUPPORTS and NOT_SUPPORTED scopes bind resources with no transaction, and a manager
        // without synchronization, such as JMS's or Kafka's, shows its transaction in no other way.
        List<Object> held = resources.values().stream()
                .filter(resource -> isNeededBy(job, resource))
                .toList();
        if (!active && held.isEmpty()) {
            return null;
        }
        String fix = (canFence(resources) ? fenceAdviceFor(job) : NO_FENCE) + USE_DETACH;
        return active || !held.stream().allMatch(CallerTransaction::isSessionWithoutTransaction)
                ? new CallerBound(Kind.TRANSACTION, "was called inside a transaction", fix)
                : new CallerBound(
                        Kind.SESSION,
                        "was called while spring.jpa.open-in-view keeps a session open",
                        fix + " Or set spring.jpa.open-in-view=false.");
    }

    private static String fenceAdviceFor(Job job) {
        return job.settings().transaction() == TransactionPolicy.FENCE ? FENCE_IGNORED : USE_FENCE;
    }

    @Override
    public @Nullable CallContext fence(Job job, Consumer<FanOutException> onTouch) {
        if (!Library.SPRING_TX.isPresent()) {
            return null;
        }
        Fence outer = Fence.onThisThread();
        if (outer != null) {
            return outer.nested(onTouch);
        }
        // A lazy input is read by the caller while slices run, and may well come from the database.
        if (job.settings().transaction() != TransactionPolicy.FENCE || !(job.input() instanceof Slices)) {
            return null;
        }
        Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
        if (!Fence.isSupported() || (!canFence(resources) && current(job) != null)) {
            return null;
        }
        Fence fence = new Fence(job.name(), onTouch);
        return guardSessions(fence::touched).around(fence);
    }

    @Override
    public CallContext detach(Job job) {
        return guardSessions(how -> new FanOutException("A slice of " + job.name() + " " + how
                + " through its caller's session, which threads cannot share. Fetch it before the call, or pass ids and"
                + " load the entities in the slices."));
    }

    private static CallContext guardSessions(Function<String, FanOutException> onTouch) {
        return HIBERNATE
                ? HibernateSessions.guard(
                        TransactionSynchronizationManager.getResourceMap().values(), onTouch)
                : CallContext.NONE;
    }

    @Override
    public Job watchResults(Job job) {
        return HIBERNATE && job.settings().transaction() == TransactionPolicy.JOIN
                ? HibernateSessions.watchResults(
                        TransactionSynchronizationManager.getResourceMap().values(), job)
                : job;
    }

    @Override
    public @Nullable CallContext enclosingFence() {
        Fence outer = Library.SPRING_TX.isPresent() ? Fence.onThisThread() : null;
        return outer == null ? null : outer.nested(touch -> {});
    }

    /** Spring does not know of the transaction of dynamic-datasource's {@code @DSTransactional}. */
    private static boolean isActive() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                || (Library.DYNAMIC_DATASOURCE.isPresent() && TransactionContext.getXID() != null);
    }

    /**
     * Only Hibernate shows whether a session was used, so any other counts as used. An unused one is needed for entities that the caller
     * is to get: those of a worker's session would be detached, and later changes to them lost.
     */
    private static boolean isNeededBy(Job job, Object resource) {
        boolean needsUnused =
                job.settings().returnsEntities() && job.settings().transaction() != TransactionPolicy.DETACH;
        return resource instanceof ResourceHolder holder
                && !holder.isVoid()
                && (!HIBERNATE
                        || !HibernateSessions.isUnused(resource)
                        || (needsUnused && HibernateSessions.isSession(resource)));
    }

    private static boolean isSessionWithoutTransaction(Object resource) {
        return Library.SPRING_ORM.isPresent() && resource instanceof EntityManagerHolder && !hasTransaction(resource);
    }

    /** A transaction that belongs to none of the resources is JTA's or the like, which can be used unseen. */
    private static boolean canFence(Map<Object, Object> resources) {
        return resources.entrySet().stream()
                        .allMatch(resource -> resource.getKey() instanceof DataSource
                                || (HIBERNATE && HibernateSessions.isSession(resource.getValue())))
                && (!isActive() || resources.values().stream().anyMatch(CallerTransaction::hasTransaction));
    }

    /** The holders of connections and of sessions both have this flag, and neither makes it public. */
    private static boolean hasTransaction(Object holder) {
        Field flag = ReflectionUtils.findField(holder.getClass(), "transactionActive", boolean.class);
        return flag != null && flag.trySetAccessible() && Boolean.TRUE.equals(ReflectionUtils.getField(flag, holder));
    }
}
