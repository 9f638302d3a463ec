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
        Target besideList = Target.beyondContainer("stream-of-quick", ALLOWED_OVER_LIST, "list");
        return List.of(
                workload("future", 10_000, 10, List.of(named("list", list), future)),
                workload(
                        "stream",
                        20_000,
                        100,
                        List.of(
                                named("list", list),
                                stream("stream", Job::newTask).heldTo(besideList),
                                stream("stream-of-quick", Work.TRIVIAL::task))));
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

    private static Contender stream(String name, Function<Job, UnaryOperator<Object>> tasks) {
        return Contender.of(name, Threads.PLATFORM, Role.FANOUT, job -> {
            LazyContenders.Service service = Applications.proxy(
                    Applications.withFanout(job, List.of(LazyContenders.Service.class)), LazyContenders.Service.class);
            UnaryOperator<Object> task = tasks.apply(job);
            return job.call(() -> service.listToStream(job.items(), task).toList());
        });
    }
}
