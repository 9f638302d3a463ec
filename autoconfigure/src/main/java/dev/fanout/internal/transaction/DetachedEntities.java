package dev.fanout.internal.transaction;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.Job;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.hibernate.type.CollectionType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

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

    private record Snapshot(Object entity, Returned returned, List<Object> properties) {}

    private static final Map<SessionImplementor, DetachedEntities> ofSession = new ConcurrentHashMap<>();

    private final SessionImplementor session;
    private final Thread owner = Thread.currentThread();
    private final Set<Returned> returned = ConcurrentHashMap.newKeySet();
    private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();
    private final List<Snapshot> atBegin = new ArrayList<>();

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
        if (persister != null) {
            returned.add(new Returned(entity, name, persister, dropped));
        }
        while (dropped.poll() instanceof Returned gone) {
            returned.remove(gone);
        }
    }

    @Override
    public void afterBegin() {
        for (Returned each : returned) {
            Object entity = each.get();
            if (entity != null) {
                atBegin.add(new Snapshot(entity, each, propertiesOf(entity, each.persister)));
            }
        }
    }

    @Override
    public void beforeCompletion() {
        if (session.getHibernateFlushMode() != FlushMode.MANUAL) {
            atBegin.forEach(this::requireSaved);
        }
    }

    private void requireSaved(Snapshot detached) {
        EntityPersister persister = detached.returned().persister;
        List<Object> before = detached.properties();
        List<Object> now = propertiesOf(detached.entity(), persister);
        Object id = now.equals(before) ? null : persister.getIdentifier(detached.entity(), session);
        Object stored = id == null ? null : Hibernate.unproxy(session.find(persister.getMappedClass(), id));
        for (int i = 0; stored != null && i < now.size(); i++) {
            if (!now.get(i).equals(before.get(i))
                    && storedProperty(stored, persister, i).equals(before.get(i))) {
                throw new FanOutException("This transaction changed " + persister.getEntityName() + "."
                        + persister.getPropertyNames()[i] + " and would not save it: " + detached.returned().by
                        + " loaded the entity on another thread, so it is detached. Call save, or make that call inside"
                        + " the transaction. If the change is not meant to be saved, set transaction = DETACH.");
            }
        }
    }

    private Object storedProperty(Object entity, EntityPersister persister, int index) {
        Object value = persister.getValue(entity, index);
        Hibernate.initialize(value);
        return comparable(value, persister.getPropertyTypes()[index]);
    }

    private List<Object> propertiesOf(Object entity, EntityPersister persister) {
        Object[] values = persister.getValues(entity);
        return IntStream.range(0, values.length)
                .mapToObj(i -> comparable(values[i], persister.getPropertyTypes()[i]))
                .toList();
    }

    /** Hibernate's text for a value loads nothing, and stands for an associated entity by its id. */
    private Object comparable(@Nullable Object value, Type type) {
        if (type instanceof CollectionType plural
                && value instanceof Collection<?> elements
                && Hibernate.isInitialized(value)) {
            Type elementType = plural.getElementType(session.getFactory());
            return elements.stream()
                    .map(element -> comparable(element, elementType).toString())
                    .sorted()
                    .toList();
        }
        return Objects.toString(type.toLoggableString(value, session.getFactory()));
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
