package dev.fanout.internal.transaction;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.Job;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.hibernate.SessionEventListener;
import org.hibernate.binder.internal.TenantIdBinder;
import org.hibernate.engine.spi.FilterDefinition;
import org.hibernate.engine.spi.LoadQueryInfluencers;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.internal.FilterImpl;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.util.CollectionUtils;

/** Looks into the sessions among a thread's resources, and keeps other threads from loading through them. */
final class HibernateSessions {

    /** {@code onTouch} is told what another thread than {@code owner} did, and gives the exception that stops it. */
    private record Guard(Thread owner, Function<String, FanOutException> onTouch) {}

    /** The sessions whose callers are waiting for fenced or detached slices. */
    private static final Map<Object, Guard> guarded = new ConcurrentHashMap<>();

    /** The factories and sessions that have our listeners, which cannot be removed. Guarded by itself. */
    private static final Set<Object> listenedTo = Collections.newSetFromMap(new WeakHashMap<>());

    private HibernateSessions() {}

    static boolean isSession(Object resource) {
        return sessionOf(resource) != null;
    }

    /** Whether it is a session with no connection, no entity, and no reference that would load one through it. */
    static boolean isUnused(Object resource) {
        EntityManager manager = managerOf(resource);
        if (manager != null && !manager.isOpen()) {
            return true;
        }
        SessionImplementor session = sessionOf(resource);
        return session != null
                && !session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                && CollectionUtils.isEmpty(
                        session.getPersistenceContextInternal().getEntityHoldersByKey());
    }

    /** Whether it is a session whose filters differ from those that a new session would start with. */
    static boolean hasOwnFilters(Object resource) {
        SessionImplementor session = sessionOf(resource);
        if (session == null) {
            return false;
        }
        LoadQueryInfluencers filters = session.getLoadQueryInfluencers();
        Set<String> enabled = new HashSet<>(filters.getEnabledFilterNames());
        // This one follows the current tenant, which is compared on each worker.
        enabled.remove(TenantIdBinder.FILTER_NAME);
        for (FilterDefinition automatic : session.getFactory().getAutoEnabledFilters()) {
            if (!(filters.getEnabledFilter(automatic.getFilterName()) instanceof FilterImpl filter
                    && filter.getParameters().isEmpty())) {
                return true;
            }
            enabled.remove(automatic.getFilterName());
        }
        return !enabled.isEmpty();
    }

    /** Makes any other thread's use of the sessions among these a touch, until the returned context is finished. */
    static CallContext guard(Collection<Object> resources, Function<String, FanOutException> onTouch) {
        Guard guard = new Guard(Thread.currentThread(), onTouch);
        List<SessionImplementor> sessions = new ArrayList<>();
        for (Object resource : resources) {
            SessionImplementor session = sessionOf(resource);
            if (session != null && guarded.putIfAbsent(session, guard) == null) {
                sessions.add(session);
                listenTo(session);
            }
        }
        return new CallContext() {
            @Override
            public void run(Runnable slices) {
                slices.run();
            }

            @Override
            public void finish() {
                sessions.forEach(guarded::remove);
            }
        };
    }

    /** Returns a copy of the job whose results each of the sessions among these will watch. */
    static Job watchResults(Collection<Object> resources, Job job) {
        Job watched = job;
        for (Object resource : resources) {
            SessionImplementor session = sessionOf(resource);
            watched = session == null ? watched : DetachedEntities.watch(watched, session);
        }
        return watched;
    }

    private static void listenTo(SessionImplementor session) {
        EventListenerRegistry events = session.getFactory().getEventEngine().getListenerRegistry();
        synchronized (listenedTo) {
            if (listenedTo.add(events)) {
                events.getEventListenerGroup(EventType.LOAD)
                        .prependListener((load, type) -> check(load.getSession(), load.getEntityClassName()));
                events.getEventListenerGroup(EventType.INIT_COLLECTION)
                        .prependListener(load ->
                                check(load.getSession(), load.getCollection().getRole()));
            }
            if (listenedTo.add(session)) {
                session.addEventListeners(new LazyFieldListener(session));
            }
        }
    }

    private static void check(Object session, @Nullable String loaded) {
        Fence fence = Fence.onThisThread();
        if (fence != null) {
            throw fence.touched(describeLoad(loaded));
        }
        // The thread is a detached slice's, or one that a slice has handed its entity to.
        Guard guard = guarded.get(session);
        if (guard != null && guard.owner() != Thread.currentThread()) {
            throw guard.onTouch().apply(describeLoad(loaded));
        }
    }

    private static String describeLoad(@Nullable String loaded) {
        return "loaded a lazy association or field" + (loaded == null ? "" : " (" + loaded + ")");
    }

    private static @Nullable SessionImplementor sessionOf(Object resource) {
        EntityManager manager = managerOf(resource);
        return manager != null && manager.isOpen() && manager.getDelegate() instanceof SessionImplementor session
                ? session
                : null;
    }

    private static @Nullable EntityManager managerOf(Object resource) {
        try {
            return resource instanceof EntityManagerHolder holder ? holder.getEntityManager() : null;
        } catch (IllegalStateException onlyStateless) {
            return null;
        }
    }

    /** An enhanced entity loads its lazy fields with no load event, from the database or the second-level cache. */
    private record LazyFieldListener(SessionImplementor session) implements SessionEventListener {

        @Override
        public void jdbcPrepareStatementStart() {
            check(session, null);
        }

        @Override
        public void cacheGetStart() {
            check(session, null);
        }
    }
}
