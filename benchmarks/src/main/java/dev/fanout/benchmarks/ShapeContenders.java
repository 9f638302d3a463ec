package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;

import dev.fanout.FanOut;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.benchmarks.Contender.Role;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;

/**
 * Each eager, blocking shape and {@code FanOut} operation, beside a loop that pays for the same containers: for a shape,
 * it makes a slice of each item, calls the method with no proxy, and joins the results.
 */
final class ShapeContenders {

    private static final ShapeService PLAIN = new ShapeService();

    private ShapeContenders() {}

    static List<Contender> shapes() {
        return Stream.of(
                        list(),
                        collection("series", ArrayList::new, ShapeContenders::listOf, ShapeService::series),
                        collection("parallel", ArrayList::new, ShapeContenders::listOf, ShapeService::parallel),
                        collection("deque", ArrayDeque::new, () -> new ArrayDeque<>(1), ShapeService::deque),
                        collection("set", LinkedHashSet::new, LinkedHashSet::new, ShapeService::set),
                        collection("sorted-set", TreeSet::new, TreeSet::new, ShapeService::sortedSet),
                        map("map", LinkedHashMap::new, ShapeService::map),
                        map("sorted-map", TreeMap::new, ShapeService::sortedMap),
                        pair(
                                "list-to-map",
                                in -> in.call(() -> in.proxy.listToMap(in.items)),
                                in -> in.call(() -> {
                                    Map<Integer, Integer> results = new LinkedHashMap<>();
                                    in.items.forEach(item -> results.putAll(PLAIN.listToMap(slice(item))));
                                    return results;
                                })),
                        pair(
                                "array",
                                in -> in.call(() -> in.proxy.array(in.boxed)),
                                in -> in.call(() -> {
                                    Integer[] results = new Integer[in.boxed.length];
                                    Arrays.setAll(results, i -> PLAIN.array(in.boxed[i])[0]);
                                    return results;
                                })),
                        pair(
                                "int-array",
                                in -> in.call(() -> in.proxy.intArray(in.ints)),
                                in -> in.call(() -> {
                                    int[] results = new int[in.ints.length];
                                    Arrays.setAll(results, i -> PLAIN.intArray(new int[] {in.ints[i]})[0]);
                                    return results;
                                })),
                        pair(
                                "in-step",
                                in -> in.call(() -> in.proxy.inStep(in.items, in.items)),
                                in -> in.looping(item ->
                                        PLAIN.inStep(slice(item), slice(item)).get(0))),
                        pair(
                                "void",
                                in -> in.storing(results -> in.proxy.store(in.items, results)),
                                in -> in.storing(
                                        results -> in.items.forEach(item -> PLAIN.store(slice(item), results)))),
                        pair(
                                "merger",
                                in -> in.summing(() -> in.proxy.sum(in.items)),
                                in -> in.folding((total, item) -> total + PLAIN.sum(slice(item)))),
                        pair(
                                "previous",
                                in -> in.summing(() -> in.proxy.previous(in.items, 0)),
                                in -> in.folding((total, item) -> PLAIN.previous(slice(item), total))))
                .flatMap(List::stream)
                .toList();
    }

    /** {@code mapAsync} and {@code stream} are among the future and lazy contenders. */
    static List<Contender> operations() {
        Function<Input, Call> loop = in -> in.looping(ShapeService::twice);
        return Stream.of(
                        pair("bean-map", in -> in.call(() -> in.plan.map(in.items, ShapeService::twice)), loop),
                        pair(
                                "bean-for-each",
                                in -> in.storing(
                                        results -> in.plan.forEach(in.items, item -> results[item] = item * 2)),
                                in -> in.storing(results -> in.items.forEach(item -> results[item] = item * 2))),
                        pair(
                                "bean-to-map",
                                in -> in.call(() -> in.plan.toMap(in.items, ShapeService::twice)),
                                in -> in.call(() -> PLAIN.listToMap(in.items))),
                        pair(
                                "bean-map-batches",
                                in -> in.call(() -> in.plan.mapBatches(in.items, 1, PLAIN::list)),
                                in -> in.looping(item -> PLAIN.list(slice(item)).get(0))),
                        pair("bean-all", in -> in.call(() -> in.plan.all(in.tasks)), loop),
                        pair(
                                "bean-settle",
                                in -> in.call(() -> in.plan.settle(in.items, ShapeService::twice)),
                                in -> in.looping(item -> new Outcome<>(
                                        item, List.of(item), Outcome.State.SUCCEEDED, ShapeService.twice(item), null))),
                        pair(
                                "bean-reduce",
                                in -> in.summing(
                                        () -> in.fanOut.series().reduce(in.items, 0L, ShapeContenders::addTwice)),
                                in -> in.folding(ShapeContenders::addTwice)),
                        pair(
                                "bean-first",
                                in -> in.anyOf(() -> in.plan.first(in.items, ShapeService::twice)),
                                in -> in.anyOf(() -> ShapeService.twice(in.items.get(0)))),
                        pair(
                                "bean-zip",
                                in -> in.halving((left, right) ->
                                        in.plan.zip(() -> PLAIN.list(left), () -> PLAIN.list(right), List::of)),
                                in -> in.halving((left, right) -> List.of(PLAIN.list(left), PLAIN.list(right)))))
                .flatMap(List::stream)
                .toList();
    }

    /** The case that the others are held to. */
    private static List<Contender> list() {
        return collection("list", ArrayList::new, ShapeContenders::listOf, ShapeService::list).stream()
                .map(Contender::heldTo)
                .toList();
    }

    private static <C extends Collection<Integer>> List<Contender> collection(
            String name,
            Supplier<C> whole,
            Supplier<C> slices,
            BiFunction<ShapeService, C, Collection<Integer>> method) {
        return pair(
                name,
                in -> {
                    C items = whole.get();
                    items.addAll(in.items);
                    return in.call(() -> method.apply(in.proxy, items));
                },
                in -> in.call(() -> {
                    C results = whole.get();
                    for (Integer item : in.items) {
                        C slice = slices.get();
                        slice.add(item);
                        results.addAll(method.apply(PLAIN, slice));
                    }
                    return results;
                }));
    }

    private static <M extends Map<Integer, Integer>> List<Contender> map(
            String name, Supplier<M> maps, BiFunction<ShapeService, M, Map<Integer, Integer>> method) {
        return pair(
                name,
                in -> {
                    M items = maps.get();
                    in.items.forEach(item -> items.put(item, item));
                    return in.call(() -> method.apply(in.proxy, items));
                },
                in -> in.call(() -> {
                    M results = maps.get();
                    for (Integer item : in.items) {
                        M slice = maps.get();
                        slice.put(item, item);
                        results.putAll(method.apply(PLAIN, slice));
                    }
                    return results;
                }));
    }

    private static List<Contender> pair(String name, Function<Input, Call> fanout, Function<Input, Call> loop) {
        return List.of(
                Contender.of(name, PLATFORM, Role.FANOUT, fanout.compose(Input::new))
                        .heldTo(Target.beyondContainer(name + "-loop", 2, "list")),
                Contender.of(name + "-loop", PLATFORM, Role.BASELINE, loop.compose(Input::new)));
    }

    private static List<Integer> listOf() {
        return new ArrayList<>(1);
    }

    private static List<Integer> slice(Integer item) {
        List<Integer> slice = listOf();
        slice.add(item);
        return slice;
    }

    private static Long addTwice(Long total, Integer item) {
        return total + item * 2L;
    }

    /** The items in each form, made before the timing starts, and the kinds of call on them. */
    private static final class Input {

        final Job job;
        final ShapeService proxy;
        final FanOut fanOut;
        final Plan plan;
        final List<Integer> items;
        final Integer[] boxed;
        final int[] ints;
        final List<Callable<Integer>> tasks;

        Input(Job job) {
            ApplicationContext application = Applications.withFanout(job, List.of(ShapeService.class));
            this.job = job;
            this.proxy = Applications.proxy(application, ShapeService.class);
            this.fanOut = application.getBean(FanOut.class);
            this.plan = fanOut.limited(job.load().limit());
            this.items = Mapper.loop(job.items(), Integer.class::cast);
            this.boxed = items.toArray(Integer[]::new);
            this.ints = items.stream().mapToInt(Integer::intValue).toArray();
            this.tasks = Mapper.loop(items, item -> () -> ShapeService.twice(item));
        }

        Call call(Callable<?> body) {
            return job.call(body);
        }

        Call looping(Function<Integer, Object> perItem) {
            return call(() -> Mapper.loop(items, perItem));
        }

        Call storing(Consumer<int[]> body) {
            return call(() -> {
                int[] results = new int[ints.length];
                body.accept(results);
                return results;
            });
        }

        Call summing(Callable<Long> body) {
            return Call.expecting(List.of(PLAIN.sum(items)), body);
        }

        Call folding(BiFunction<Long, Integer, Long> step) {
            return summing(() -> {
                Long total = 0L;
                for (Integer item : items) {
                    total = step.apply(total, item);
                }
                return total;
            });
        }

        Call anyOf(Callable<Integer> body) {
            List<Integer> results = PLAIN.list(items);
            return new Call(body, result -> Assert.state(results.contains(result), "The result is no item's"));
        }

        Call halving(BiFunction<List<Integer>, List<Integer>, List<List<Integer>>> body) {
            List<Integer> left = items.subList(0, ints.length / 2);
            List<Integer> right = items.subList(ints.length / 2, ints.length);
            return Call.expecting(List.of(PLAIN.list(left), PLAIN.list(right)), () -> body.apply(left, right));
        }
    }
}
