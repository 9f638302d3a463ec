package dev.fanout.internal.transaction;

import jakarta.persistence.EntityManager;
import org.hibernate.engine.spi.SessionImplementor;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.util.CollectionUtils;

/** Looks into a session that is bound to the thread. */
final class HibernateSessions {

    private HibernateSessions() {}

    /** Whether it has no connection, no entity, and no reference that would load one through it. */
    static boolean isUnused(EntityManagerHolder holder) {
        EntityManager manager;
        try {
            manager = holder.getEntityManager();
        } catch (IllegalStateException onlyStateless) {
            return false;
        }
        if (!manager.isOpen()) {
            return true;
        }
        return manager.getDelegate() instanceof SessionImplementor session
                && !session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                && CollectionUtils.isEmpty(
                        session.getPersistenceContextInternal().getEntityHoldersByKey());
    }
}
