package dev.fanout.internal.transaction;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.hibernate.CacheMode;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** A detached entity's properties at one moment, as Hibernate's text for each. That names an association by its id. */
final class EntitySnapshot {

    private static final String UNKNOWN = "<unknown>";

    private final SessionImplementor session;
    private final EntityPersister persister;
    private final Object entity;
    private final List<String> before;

    EntitySnapshot(SessionImplementor session, EntityPersister persister, Object entity) {
        this.session = session;
        this.persister = persister;
        this.entity = entity;
        this.before =
                properties().mapToObj(property -> textOf(entity, property)).toList();
    }

    /** Returns the name of a property that has changed since, and that the flushed session has not stored. */
    Optional<String> unsavedChange() {
        int[] changed = properties().filter(this::hasChanged).toArray();
        Object id = changed.length == 0 ? null : persister.getIdentifier(entity, session);
        if (id == null) {
            return Optional.empty();
        }
        Object managed = session.getPersistenceContextInternal().getEntity(session.generateEntityKey(id, persister));
        return IntStream.of(changed)
                .filter(property -> (managed == null || lacksChange(managed, property)) && rowLacksChange(id, property))
                .mapToObj(
                        property -> persister.getEntityName() + "." + persister.getPropertyNames()[property])
                .findFirst();
    }

    private IntStream properties() {
        return IntStream.range(0, persister.getPropertyTypes().length);
    }

    private boolean hasChanged(int property) {
        return (persister.getPropertyUpdateability()[property]
                        || typeOf(property).isCollectionType())
                && !before.get(property).equals(UNKNOWN)
                && !before.get(property).equals(textOf(entity, property));
    }

    /** The application may have stored it with SQL, which no cache has heard of. */
    private boolean rowLacksChange(Object id, int property) {
        try (Session reader =
                ((Session) session).sessionWithOptions().connection().openSession()) {
            reader.setCacheMode(CacheMode.IGNORE);
            reader.setDefaultReadOnly(true);
            Object row = reader.find(persister.getMappedClass(), id);
            return row != null && lacksChange(Hibernate.unproxy(row), property);
        }
    }

    /** Equal values may differ as text, as 10 and 10.00 do. */
    private boolean lacksChange(Object copy, int property) {
        Object value = persister.getValue(copy, property);
        Hibernate.initialize(value);
        return textOf(copy, property).equals(before.get(property))
                && !typeOf(property).isEqual(value, persister.getValue(entity, property), session.getFactory());
    }

    private String textOf(Object owner, int property) {
        try {
            return textOf(persister.getValue(owner, property), typeOf(property));
        } catch (RuntimeException _) {
            // It is not loaded, or is one of Hibernate's placeholders.
            return UNKNOWN;
        }
    }

    private String textOf(@Nullable Object value, Type type) {
        if (value instanceof byte[] bytes) {
            return Integer.toString(Arrays.hashCode(bytes));
        }
        if (type instanceof CollectionType plural && value instanceof Collection<?> elements) {
            Type elementType = plural.getElementType(session.getFactory());
            return Hibernate.isInitialized(value)
                    ? elements.stream()
                            .map(element -> textOf(element, elementType))
                            .sorted()
                            .toList()
                            .toString()
                    : UNKNOWN;
        }
        return String.valueOf(type.toLoggableString(value, session.getFactory()));
    }

    private Type typeOf(int property) {
        return persister.getPropertyTypes()[property];
    }
}
