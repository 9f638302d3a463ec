package dev.fanout.internal.transaction;

import dev.fanout.internal.context.Library;
import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.Transactions;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Whether this thread has a transaction, or holds a resource as if it had. Workers would not see its work, and would
 * wait for connections while it keeps one.
 */
public final class CallerTransaction implements Transactions {

    @Override
    public @Nullable CallerBound current() {
        return exists()
                ? new CallerBound(
                        CallerBound.Kind.TRANSACTION,
                        "was called inside a transaction or an open session",
                        "To run them side by side and outside it, set transaction = DETACH.")
                : null;
    }

    private static boolean exists() {
        return Library.SPRING_TX.isPresent()
                && (TransactionSynchronizationManager.isActualTransactionActive() || holdsResource());
    }

    /**
     * Open-in-view and the {@code SUPPORTS} and {@code NOT_SUPPORTED} scopes bind resources with no transaction, and a
     * manager without synchronization, such as JMS's or Kafka's, shows its transaction in no other way.
     */
    private static boolean holdsResource() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof ResourceHolder holder && !holder.isVoid() && !isUnusedSession(holder)) {
                return true;
            }
        }
        return false;
    }

    /** JPA cannot tell, so another provider's session counts as used. */
    private static boolean isUnusedSession(Object holder) {
        return Library.SPRING_ORM.isPresent()
                && Library.HIBERNATE.isPresent()
                && holder instanceof EntityManagerHolder session
                && HibernateSessions.isUnused(session);
    }
}
