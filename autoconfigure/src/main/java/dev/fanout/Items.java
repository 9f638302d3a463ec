package dev.fanout;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the parameter to split. It is needed where several could be, for a {@code byte[]} or {@code char[]}, and for a
 * {@code Map} that is not the only parameter. Several marked parameters are cut in step: unequal sizes are an
 * {@code IllegalArgumentException}, and {@code key}, {@code weight} and a report see the first of them.
 *
 * <p><b>Types</b> match exactly, so a {@code Page} is not taken for an {@code Iterable}, and a {@code Flux},
 * {@code IntStream} or {@code Iterator} is not split. Inputs and results may be arrays, the {@code Sequenced}
 * types, or {@code Iterable, Collection, Stream, List, Queue, Deque, ArrayList, LinkedList, ArrayDeque, Vector, Set,
 * SortedSet, NavigableSet, HashSet, LinkedHashSet, TreeSet, EnumSet, ConcurrentSkipListSet, Map, SortedMap,
 * NavigableMap, ConcurrentMap, ConcurrentNavigableMap, HashMap, LinkedHashMap, TreeMap, EnumMap, ConcurrentHashMap} and
 * {@code ConcurrentSkipListMap}. Type variables are resolved against the bean's class.
 *
 * <p><b>A slice gets a copy.</b> Its changes reach the caller's argument, in input order, before a blocking or
 * {@code suspend} call returns or throws. They do not if the argument is unmodifiable, or if the method returns a future,
 * {@code Mono}, {@code Flux}, {@code Flow} or {@code Stream}. If other code has changed the caller's list as well, that
 * is a {@code ConcurrentModificationException}. The results of slices are never modified.
 *
 * <p><b>Slices and results keep their equality and order:</b> a comparator, a priority queue's order, case-insensitive
 * keys and identity. Where a wrapper hides the equality, a slice still gets all of its items, and results that cannot be
 * united without loss fail the call.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Items {}
