package dev.fanout.internal.transaction;

import dev.fanout.internal.shape.Entities;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** Finds the entities in a value whose type is not declared. It loads nothing. */
final class EntitySearch {

    /** What to look at in the instances of a class. */
    private record Layout(boolean isEntity, boolean isContainer, List<Field> fields) {

        boolean isOfInterest() {
            return isEntity || isContainer || !fields.isEmpty();
        }
    }

    private static final Map<Class<?>, Layout> layouts = new ConcurrentReferenceHashMap<>();

    private EntitySearch() {}

    static void forEachIn(Object root, Consumer<Object> action) {
        if (!layoutOf(root.getClass()).isOfInterest()) {
            return;
        }
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<@Nullable Object> pending = new ArrayList<>();
        pending.add(root);
        while (!pending.isEmpty()) {
            Object next = pending.removeLast();
            if (next == null || !Hibernate.isInitialized(next)) {
                continue;
            }
            Object value = Hibernate.unproxy(next);
            Layout layout = layoutOf(value.getClass());
            if (layout.isOfInterest() && seen.add(value)) {
                if (layout.isEntity()) {
                    action.accept(value);
                }
                pending.addAll(layout.isContainer() ? elementsOf(value) : List.of());
                layout.fields().forEach(field -> pending.add(ReflectionUtils.getField(field, value)));
            }
        }
    }

    private static Layout layoutOf(Class<?> type) {
        Layout layout = layouts.get(type);
        if (layout == null) {
            layout = isContainer(type)
                    ? new Layout(false, true, List.of())
                    : new Layout(Entities.isEntity(type), false, fieldsOf(type));
            layouts.put(type, layout);
        }
        return layout;
    }

    private static List<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        try {
            ReflectionUtils.doWithFields(
                    type, fields::add, field -> mayLeadToEntity(field) && field.trySetAccessible());
        } catch (IllegalStateException | LinkageError | TypeNotPresentException _) {
            // A field needs a library that is absent.
        }
        return fields;
    }

    /** Another library's collection may fetch its elements as they are read, so only its fields are followed. */
    private static boolean isContainer(Class<?> type) {
        boolean isKnown = type.getName().startsWith("java.") || PersistentCollection.class.isAssignableFrom(type);
        return (isKnown
                        && Stream.of(Collection.class, Map.class, Map.Entry.class)
                                .anyMatch(kind -> kind.isAssignableFrom(type)))
                || Object[].class.isAssignableFrom(type)
                || type == Optional.class
                || type == CompletableFuture.class;
    }

    private static Collection<?> elementsOf(Object container) {
        try {
            return switch (container) {
                case Object[] array -> Arrays.asList(array);
                case Map<?, ?> map ->
                    List.of(map.keySet().toArray(), map.values().toArray());
                case Map.Entry<?, ?> entry -> Arrays.asList(entry.getKey(), entry.getValue());
                case Optional<?> optional -> optional.stream().toList();
                // A future that completes later would have loaded its value on another thread in a loop too.
                case Future<?> future ->
                    future.state() == Future.State.SUCCESS ? Collections.singleton(future.resultNow()) : List.of();
                default -> Arrays.asList(((Collection<?>) container).toArray());
            };
        } catch (RuntimeException _) {
            // It is a view of a lazy association, or another thread is changing it.
            return List.of();
        }
    }

    /** Following every field could lead through a client or a service to the whole application. */
    private static boolean mayLeadToEntity(Field field) {
        ResolvableType type = ResolvableType.forField(field);
        return !Modifier.isStatic(field.getModifiers())
                && (Stream.of(Object[].class, Collection.class, Map.class, Optional.class)
                                .anyMatch(kind -> kind.isAssignableFrom(field.getType()))
                        || field.getType() == Object.class
                        || field.getGenericType() instanceof TypeVariable
                        || type.hasUnresolvableGenerics()
                        || Entities.occurIn(type));
    }
}
