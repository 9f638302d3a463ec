package dev.fanout.internal.transaction;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.Job;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.FlushMode;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.resource.transaction.spi.TransactionObserver;

/**
 * The entities that workers have returned to the owner of an open-in-view session. A loop would have loaded them into
 * that session, whose transactions would save their changes. So a transaction that changes one, and does not save it, fails.
 *
 * <p>Changes between transactions pass, as their author may be about to save the entities one by one.
 */
@SuppressWarnings("serial") // A session does not serialize its listeners.
final class DetachedEntities implements TransactionObserver, SessionEventListener {

    /** An entity that the application has dropped can no longer be changed, and a stream may return millions. */
    private static final class Returned extends WeakReference<Object> {

        final CallName by;
        final EntityPersister persister;

        Returned(Object entity, CallName by, EntityPersister persister, ReferenceQueue<Object> dropped) {
            super(entity, dropped);
            this.by = by;
            this.persister = persister;
        }
    }

    private record Watched(CallName by, EntitySnapshot snapshot) {}

    /** Without a bound, saving each of many entities in a transaction of its own would take quadratic time. */
    private static final long MAX_SNAPSHOTS = 100_000;

    private static final Map<SessionImplementor, DetachedEntities> ofSession = new ConcurrentHashMap<>();

    private final SessionImplementor session;
    private final Thread owner = Thread.currentThread();
    private final Set<Returned> returned = ConcurrentHashMap.newKeySet();
    private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();
    private final List<Watched> atBegin = new ArrayList<>();
    private long snapshots;

    private DetachedEntities(SessionImplementor session) {
        this.session = session;
    }

    /** Returns a copy of the job that notes the entities in its slices' results. Called by the session's owner. */
    static Job watch(Job job, SessionImplementor session) {
        DetachedEntities entities = ofSession.computeIfAbsent(session, DetachedEntities::observe);
        return job.with(() -> entities.noting(job.name(), job.bodies().get()), job.joiner());
    }

    private static DetachedEntities observe(SessionImplementor session) {
        DetachedEntities entities = new DetachedEntities(session);
        session.addEventListeners(entities);
        session.getTransactionCoordinator().addObserver(entities);
        return entities;
    }

    private Job.Body noting(CallName name, Job.Body body) {
        return argument -> {
            Object result = body.run(argument);
            if (result != null && Thread.currentThread() != owner) {
                EntitySearch.forEachIn(result, entity -> note(name, entity));
            }
            return result;
        };
    }

    private void note(CallName name, Object entity) {
        EntityPersister persister = session.getFactory().getMappingMetamodel().findEntityDescriptor(entity.getClass());
        if (persister != null && persister.isMutable()) {
            returned.add(new Returned(entity, name, persister, dropped));
        }
        while (dropped.poll() instanceof Returned gone) {
            returned.remove(gone);
        }
    }

    @Override
    public void afterBegin() {
        if (snapshots >= MAX_SNAPSHOTS) {
            return;
        }
        for (Returned each : returned) {
            Object entity = each.get();
            if (entity != null) {
                atBegin.add(new Watched(each.by, new EntitySnapshot(session, each.persister, entity)));
            }
        }
        snapshots += atBegin.size();
    }

    @Override
    public void beforeCompletion() {
        if (session.getHibernateFlushMode() == FlushMode.MANUAL) {
            return;
        }
        for (Watched each : atBegin) {
            each.snapshot().unsavedChange().ifPresent(property -> {
                throw new FanOutException("This transaction changed " + property + " and would not store it: "
                        + each.by() + " returned the entity from another thread, so it is detached. Call save in"
                        + " this transaction. If it is not meant to store the change, set transaction = DETACH.");
            });
        }
    }

    @Override
    public void afterCompletion(boolean successful, boolean delayed) {
        atBegin.clear();
    }

    @Override
    public void end() {
        ofSession.remove(session);
    }
}
