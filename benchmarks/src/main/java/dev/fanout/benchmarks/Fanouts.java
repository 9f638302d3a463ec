package dev.fanout.benchmarks;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.benchmarks.Contender.Role;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;

/** Fanout's two doors, for workloads that map a list to a list. */
final class Fanouts {

    static final String LIMIT = "${load.limit}";

    private Fanouts() {}

    static class Service implements Mapper {

        @Override
        @Limited(limitString = LIMIT, batchSizeString = "${load.batch-size}")
        public List<Object> map(List<Object> items, UnaryOperator<Object> task) {
            return Mapper.loop(items, task);
        }
    }

    /** Returns both doors on both kinds of thread. */
    static List<Contender> all(Target... targets) {
        return Stream.of(Threads.values())
                .flatMap(threads -> both(threads, targets).stream())
                .toList();
    }

    static List<Contender> both(Threads threads, Target... targets) {
        return List.of(
                proxy(threads).heldTo(targets),
                Contender.of("bean", threads, Role.FANOUT, job -> job.mapping(bean(job)))
                        .heldTo(targets));
    }

    static Contender proxy(Threads threads) {
        return Contender.of("proxy", threads, Role.FANOUT, job -> job.mapping(service(job)));
    }

    static Mapper service(Job job) {
        return Applications.proxy(application(job), Service.class);
    }

    static Mapper bean(Job job) {
        Plan plan = application(job).getBean(FanOut.class).limited(job.load().limit());
        int batchSize = job.load().batchSize();
        if (batchSize > 1) {
            return (items, task) -> plan.mapBatches(items, batchSize, batch -> Mapper.loop(batch, task));
        }
        return (items, task) -> plan.map(items, task::apply);
    }

    static ApplicationContext application(Job job) {
        return Applications.withFanout(job, List.of(Service.class));
    }
}
