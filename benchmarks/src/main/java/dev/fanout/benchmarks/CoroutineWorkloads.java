package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;

import dev.fanout.benchmarks.Contender.Role;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A suspend function beside the usual Kotlin for a bounded map. Only their rows have Kotlin on the class path. */
final class CoroutineWorkloads {

    private CoroutineWorkloads() {}

    static List<Workload> all() {
        Work skewed = SleepingWork.skewed(2, 100);
        return List.of(
                new Workload(
                        "suspend-skewed",
                        "Coroutines, of which 95% wait 2 ms and 5% wait 100 ms",
                        Load.of(2_000, 32),
                        skewed,
                        TimedProbe.shots(3, 5),
                        Unit.MILLIS,
                        contenders(skewed, Target.timesBestPeer(1))),
                new Workload(
                        "suspend-trivial",
                        "Coroutines that never wait",
                        Load.of(100_000, 8),
                        Work.TRIVIAL,
                        TimedProbe.STEADY,
                        Unit.NANOS_AN_ITEM,
                        contenders(Work.TRIVIAL)));
    }

    private static List<Contender> contenders(Work work, Target... targets) {
        Contender proxy = Contender.of("proxy", PLATFORM, Role.FANOUT, job -> {
            Coroutines coroutines = coroutines(job, work);
            Coroutines.Service service = Applications.proxy(
                    Applications.withFanout(job, List.of(Coroutines.Service.class)), Coroutines.Service.class);
            return job.call(() -> coroutines.through(service));
        });
        Contender semaphore = Contender.of("async-semaphore", PLATFORM, Role.PER_ITEM_PEER, job -> {
            Coroutines coroutines = coroutines(job, work);
            return job.call(() -> coroutines.underSemaphore(job.load().limit()));
        });
        return List.of(proxy.needing(Library.KOTLIN).heldTo(targets), semaphore.needing(Library.KOTLIN));
    }

    private static Coroutines coroutines(Job job, Work work) {
        Map<Object, Long> byItem = new HashMap<>();
        long[] millis = work instanceof SleepingWork sleeping
                ? sleeping.millis().apply(job.load().size())
                : new long[0];
        for (int i = 0; i < millis.length; i++) {
            byItem.put(job.items().get(i), millis[i]);
        }
        return new Coroutines(job.items(), byItem, Work.TRIVIAL.task(job));
    }
}
