package dev.fanout.benchmarks;

import dev.fanout.benchmarks.Contender.Role;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Trivial items, of which one in so many blocks for 1 ms. A call has to keep its threads ready for those. */
final class MostlyQuick {

    private static final int LIMIT = 64;
    private static final double ALLOWED_OVER_LIST = 1.5;

    private MostlyQuick() {}

    static List<Workload> workloads() {
        Contender list = Fanouts.proxy(Threads.PLATFORM);
        Contender future = FutureContenders.fanouts(Target.times("list", ALLOWED_OVER_LIST))
                .get(0);
        return List.of(
                workload("future", 10_000, 10, List.of(named("list", list), future)),
                ofStreams("stream", list, service -> (items, task) -> service.streamToList(items.stream(), task)),
                ofStreams(
                        "stream-out",
                        list,
                        service -> (items, task) ->
                                service.listToStream(items, task).toList()));
    }

    private static Workload ofStreams(String kind, Contender list, Function<LazyContenders.Service, Mapper> method) {
        Target besideList = Target.beyondContainer("stream-of-quick", ALLOWED_OVER_LIST, "list");
        return workload(
                kind,
                20_000,
                100,
                List.of(
                        named("list", list),
                        stream("stream", method, Job::newTask).heldTo(besideList),
                        stream("stream-of-quick", method, Work.TRIVIAL::task)));
    }

    private static Workload workload(String kind, int size, int oneIn, List<Contender> contenders) {
        return new Workload(
                "mostly-quick-" + kind,
                "Trivial items, of which 1 in " + oneIn + " blocks for 1 ms",
                Load.of(size, LIMIT),
                job -> blocking(job, oneIn),
                TimedProbe.shots(40, 15),
                Unit.MILLIS,
                contenders);
    }

    private static UnaryOperator<Object> blocking(Job job, int oneIn) {
        Set<Object> slow = IntStream.range(0, job.items().size())
                .filter(position -> position % oneIn == 0)
                .mapToObj(job.items()::get)
                .collect(Collectors.toSet());
        UnaryOperator<Object> result = Work.TRIVIAL.task(job);
        return item -> {
            if (slow.contains(item)) {
                SleepingWork.sleep(1);
            }
            return result.apply(item);
        };
    }

    private static Contender named(String name, Contender contender) {
        return Contender.of(name, contender.threads(), Role.BASELINE, contender.setUp());
    }

    private static Contender stream(
            String name, Function<LazyContenders.Service, Mapper> method, Function<Job, UnaryOperator<Object>> tasks) {
        return Contender.of(name, Threads.PLATFORM, Role.FANOUT, job -> {
            LazyContenders.Service service = Applications.proxy(
                    Applications.withFanout(job, List.of(LazyContenders.Service.class)), LazyContenders.Service.class);
            UnaryOperator<Object> task = tasks.apply(job);
            Mapper mapper = method.apply(service);
            return job.call(() -> mapper.map(job.items(), task));
        });
    }
}
