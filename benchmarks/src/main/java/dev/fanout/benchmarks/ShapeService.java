package dev.fanout.benchmarks;

import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Previous;
import dev.fanout.Series;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** One annotated method for each eager, blocking shape. All double integers. */
class ShapeService {

    static Integer twice(Integer item) {
        return item * 2;
    }

    @Limited(limitString = Fanouts.LIMIT)
    public List<Integer> list(List<Integer> items) {
        return Mapper.loop(items, ShapeService::twice);
    }

    @Series
    public List<Integer> series(List<Integer> items) {
        return Mapper.loop(items, ShapeService::twice);
    }

    @Parallel
    public List<Integer> parallel(List<Integer> items) {
        return Mapper.loop(items, ShapeService::twice);
    }

    @Limited(limitString = Fanouts.LIMIT)
    public ArrayDeque<Integer> deque(ArrayDeque<Integer> items) {
        return fill(new ArrayDeque<>(items.size()), items);
    }

    @Limited(limitString = Fanouts.LIMIT)
    public Set<Integer> set(Set<Integer> items) {
        return fill(new LinkedHashSet<>(), items);
    }

    @Limited(limitString = Fanouts.LIMIT)
    public SortedSet<Integer> sortedSet(SortedSet<Integer> items) {
        return fill(new TreeSet<>(), items);
    }

    @Limited(limitString = Fanouts.LIMIT)
    public Map<Integer, Integer> listToMap(List<Integer> items) {
        return index(new LinkedHashMap<>(), items);
    }

    @Limited(limitString = Fanouts.LIMIT)
    public Map<Integer, Integer> map(Map<Integer, Integer> items) {
        return index(new LinkedHashMap<>(), items.values());
    }

    @Limited(limitString = Fanouts.LIMIT)
    public SortedMap<Integer, Integer> sortedMap(SortedMap<Integer, Integer> items) {
        return index(new TreeMap<>(), items.values());
    }

    @Limited(limitString = Fanouts.LIMIT)
    public Integer[] array(Integer... items) {
        Integer[] results = new Integer[items.length];
        Arrays.setAll(results, i -> twice(items[i]));
        return results;
    }

    @Limited(limitString = Fanouts.LIMIT)
    public int[] intArray(int[] items) {
        int[] results = new int[items.length];
        Arrays.setAll(results, i -> items[i] * 2);
        return results;
    }

    @Limited(limitString = Fanouts.LIMIT)
    public List<Integer> inStep(@Items List<Integer> left, @Items List<Integer> right) {
        List<Integer> results = new ArrayList<>(left.size());
        for (int i = 0; i < left.size(); i++) {
            results.add(left.get(i) + right.get(i));
        }
        return results;
    }

    @Limited(limitString = Fanouts.LIMIT)
    public void store(@Items List<Integer> items, int[] results) {
        for (int item : items) {
            results[item] = item * 2;
        }
    }

    @Limited(limitString = Fanouts.LIMIT, merger = Merger.Sum.class)
    public long sum(List<Integer> items) {
        return add(0, items);
    }

    @Series
    public long previous(List<Integer> items, @Previous long total) {
        return add(total, items);
    }

    private static long add(long total, List<Integer> items) {
        for (int item : items) {
            total += item * 2L;
        }
        return total;
    }

    static <C extends Collection<Integer>> C fill(C results, Collection<Integer> items) {
        for (Integer item : items) {
            results.add(twice(item));
        }
        return results;
    }

    static <M extends Map<Integer, Integer>> M index(M results, Collection<Integer> items) {
        for (Integer item : items) {
            results.put(item, twice(item));
        }
        return results;
    }
}
