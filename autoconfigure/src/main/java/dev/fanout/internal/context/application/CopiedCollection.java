package dev.fanout.internal.context.application;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutException;
import dev.fanout.FanOutReport;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A collection or map in one of a caller's thread-locals, of which each worker gets a copy.
 *
 * <p>Workers copy a snapshot from the time of the call and never touch the caller's own, so the caller's thread may run
 * slices meanwhile. What a worker's copy has beyond the snapshot is set aside when it leaves, and the caller adds that
 * to its own at the end. A map counts as the collection of its entries.
 */
final class CopiedCollection {

    private final Object original;
    private final Object snapshot;

    @GuardedBy("this")
    private final Set<Object> inUse = Collections.newSetFromMap(new IdentityHashMap<>(4));

    @GuardedBy("this")
    private final List<@Nullable Object> added = new ArrayList<>();

    private CopiedCollection(Object original, Object snapshot) {
        this.original = original;
        this.snapshot = snapshot;
    }

    /** Returns null if a copy would not behave like the original, as a bounded or a priority queue's would not. */
    static @Nullable CopiedCollection of(Object original) {
        try {
            return original instanceof Queue
                            && !(original instanceof Cloneable)
                            && !(original instanceof ConcurrentLinkedQueue || original instanceof ConcurrentLinkedDeque)
                    ? null
                    : new CopiedCollection(original, copyOf(original));
        } catch (IllegalArgumentException noConstructor) {
            return null;
        }
    }

    /** A field's type can name the class only if that is public, so a view or wrapper is copied to a plain one. */
    private static Object copyOf(Object value) {
        Class<?> type = value.getClass();
        if (value instanceof Cloneable) {
            Method clone = ClassUtils.getPubliclyAccessibleMethodIfPossible(ClassUtils.getMethod(type, "clone"), type);
            return Objects.requireNonNull(ReflectionUtils.invokeMethod(clone, value));
        }
        boolean exact = Modifier.isPublic(type.getModifiers());
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy =
                    exact ? CollectionFactory.createMap(type, 0) : CollectionFactory.createApproximateMap(map, 0);
            copy.putAll(map);
            return copy;
        }
        Collection<Object> copy = exact
                ? CollectionFactory.createCollection(type, 0)
                : CollectionFactory.createApproximateCollection(value, 0);
        copy.addAll((Collection<?>) value);
        return copy;
    }

    synchronized Object newCopy() {
        return copyOf(snapshot);
    }

    synchronized void enter(Object copy) {
        inUse.add(copy);
    }

    /** @param left what the thread-local holds now, as a slice may have replaced the copy */
    synchronized void leave(Object copy, @Nullable Object left) {
        if (inUse.remove(copy)) {
            setAsideAdditionsOf(left);
        }
    }

    @GuardedBy("this")
    private void setAsideAdditionsOf(@Nullable Object copy) {
        Map<@Nullable Object, Integer> before = new HashMap<>();
        elementsOf(snapshot).forEach(element -> before.merge(element, 1, Integer::sum));
        for (Object element : elementsOf(copy)) {
            if (before.isEmpty() || before.merge(element, -1, Integer::sum) < 0) {
                added.add(element);
            }
        }
    }

    private static Collection<?> elementsOf(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(AbstractMap.SimpleImmutableEntry::new)
                    .toList();
        }
        return value instanceof Collection<?> collection ? collection : List.of();
    }

    /** @param current what the thread-local holds on the thread that takes the call's outcome */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // The additions come from a copy of the same type.
    synchronized void addTo(@Nullable Object current, Field field) {
        try {
            // The worker of an abandoned slice still has its copy, with what its earlier slices added.
            inUse.forEach(this::setAsideAdditionsOf);
            inUse.clear();
            if (added.isEmpty()) {
                return;
            }
            if (current != original) {
                throw new IllegalStateException("The thread that takes the results does not have the caller's");
            } else if (original instanceof Map) {
                added.forEach(entry -> put((Map.Entry<Object, Object>) entry, (Map<Object, Object>) original));
            } else {
                ((Collection<@Nullable Object>) original).addAll(added);
            }
            added.clear();
        } catch (RuntimeException failure) {
            throw new FanOutException(
                    "What slices added to " + Holder.nameOf(field)
                            + " could not be added to the caller's. Return it from"
                            + " the method instead, or make it thread-safe and list the field in fanout.context.carry."
                            + " If only each thread needs it, list the field in fanout.context.ignore.",
                    failure,
                    new FanOutReport(List.of(), Map.of()));
        }
    }

    /** Equal numbers, lists or maps from two threads may be two tallies, of which one would be lost. */
    private void put(Map.Entry<Object, Object> entry, Map<Object, Object> target) {
        Object other = target.get(entry.getKey());
        boolean taken = !Objects.equals(other, ((Map<?, ?>) snapshot).get(entry.getKey()));
        boolean mayBeTally = other instanceof Number
                || other instanceof Map
                || (other instanceof Collection && !(other instanceof Set));
        if (taken && (mayBeTally || !Objects.equals(other, entry.getValue()))) {
            throw new IllegalStateException("Slices on two threads wrote the same key");
        }
        target.put(entry.getKey(), entry.getValue());
    }
}
