package dev.fanout.benchmarks;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.benchmarks.Contender.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;

/** Contenders that pull their items or emit their results lazily. Each reads the results into a list. */
final class LazyContenders {

    private LazyContenders() {}

    static class Service {

        @Limited(limitString = Fanouts.LIMIT)
        public Stream<Object> streamToStream(Stream<Object> items, UnaryOperator<Object> task) {
            return items.map(task);
        }

        @Limited(limitString = Fanouts.LIMIT)
        public List<Object> streamToList(Stream<Object> items, UnaryOperator<Object> task) {
            return items.map(task).toList();
        }

        @Limited(limitString = Fanouts.LIMIT)
        public List<Object> iterableToList(Iterable<Object> items, UnaryOperator<Object> task) {
            List<Object> results = new ArrayList<>(1);
            items.forEach(item -> results.add(task.apply(item)));
            return results;
        }

        @Limited(limitString = Fanouts.LIMIT)
        public Stream<Object> listToStream(List<Object> items, UnaryOperator<Object> task) {
            return items.stream().map(task);
        }

        @Limited(limitString = Fanouts.LIMIT)
        public Flux<Object> listToFlux(List<Object> items, UnaryOperator<Object> task) {
            return Flux.fromIterable(items).map(task);
        }
    }

    /** Returns both doors, with a stream in and a stream out. */
    static List<Contender> inAndOut(Threads threads, Target... targets) {
        return List.of(
                proxy(
                                "proxy",
                                threads,
                                service -> (items, task) -> service.streamToStream(items.stream(), task)
                                        .toList())
                        .heldTo(targets),
                Contender.of("bean", threads, Role.FANOUT, job -> {
                            Plan plan = application(job)
                                    .getBean(FanOut.class)
                                    .limited(job.load().limit());
                            return job.mapping((items, task) -> plan.<Object, Object>stream(items.stream(), task::apply)
                                    .toList());
                        })
                        .heldTo(targets));
    }

    static List<Contender> everyShape(Threads threads) {
        List<Contender> shapes = new ArrayList<>(inAndOut(threads));
        shapes.add(proxy("stream-in", threads, service -> (items, task) -> service.streamToList(items.stream(), task)));
        shapes.add(
                proxy("iterable-in", threads, service -> (items, task) -> service.iterableToList(lazily(items), task)));
        shapes.add(proxy(
                "stream-out",
                threads,
                service -> (items, task) -> service.listToStream(items, task).toList()));
        shapes.add(
                proxy("flux-out", threads, service -> (items, task) -> Peers.collect(service.listToFlux(items, task))));
        return shapes;
    }

    @SuppressWarnings("UnnecessaryMethodReference") // A Collection would be read at once.
    private static Iterable<Object> lazily(List<Object> items) {
        return items::iterator;
    }

    private static Contender proxy(String name, Threads threads, Function<Service, Mapper> mapper) {
        return Contender.of(
                name,
                threads,
                Role.FANOUT,
                job -> job.mapping(mapper.apply(Applications.proxy(application(job), Service.class))));
    }

    private static ApplicationContext application(Job job) {
        return Applications.withFanout(job, List.of(Service.class));
    }
}
