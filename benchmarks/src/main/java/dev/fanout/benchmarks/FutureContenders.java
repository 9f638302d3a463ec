package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.benchmarks.Contender.Role;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Contenders whose task returns a future. */
final class FutureContenders {

    private FutureContenders() {}

    static class Service {

        @Limited(limitString = Fanouts.LIMIT)
        public CompletableFuture<List<Object>> future(
                List<Object> items, Function<Object, CompletableFuture<Object>> task) {
            return allOf(Mapper.loop(items, task));
        }

        @Limited(limitString = Fanouts.LIMIT)
        public Mono<List<Object>> mono(List<Object> items, Function<Object, CompletableFuture<Object>> task) {
            return Mono.fromFuture(() -> allOf(Mapper.loop(items, task)));
        }
    }

    static List<Contender> fanouts(Target... targets) {
        return Stream.of(
                        contender("proxy", Role.FANOUT, (job, task) -> {
                            Service service = Applications.proxy(application(job), Service.class);
                            return () -> service.future(job.items(), task).join();
                        }),
                        contender("proxy-mono", Role.FANOUT, (job, task) -> {
                            Service service = Applications.proxy(application(job), Service.class);
                            return () -> service.mono(job.items(), task).block();
                        }),
                        contender("bean", Role.FANOUT, (job, task) -> {
                            Plan plan = application(job)
                                    .getBean(FanOut.class)
                                    .limited(job.load().limit());
                            return () -> plan.mapAsync(job.items(), task::apply).join();
                        }))
                .map(contender -> contender.heldTo(targets))
                .toList();
    }

    /** It has no limit, so it is a peer only where every future is already complete. */
    static Contender allOf() {
        return contender(
                "all-of",
                Role.PER_ITEM_PEER,
                (job, task) -> () -> allOf(Mapper.loop(job.items(), task)).join());
    }

    private static CompletableFuture<List<Object>> allOf(List<CompletableFuture<Object>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> Peers.join(futures));
    }

    static List<Contender> boundedPeers() {
        return List.of(
                contender("semaphore", Role.PER_ITEM_PEER, (job, task) -> () -> {
                    Semaphore permits = new Semaphore(job.load().limit());
                    return Peers.join(Mapper.loop(job.items(), item -> {
                        permits.acquireUninterruptibly();
                        return task.apply(item).whenComplete((result, error) -> permits.release());
                    }));
                }),
                contender(
                        "reactor",
                        Role.PER_ITEM_PEER,
                        (job, task) -> () -> Peers.collect(Flux.fromIterable(job.items())
                                .flatMapSequential(
                                        item -> Mono.fromFuture(task.apply(item)),
                                        job.load().limit()))));
    }

    private static Contender contender(
            String name, Role role, BiFunction<Job, Function<Object, CompletableFuture<Object>>, Callable<?>> body) {
        return Contender.of(name, PLATFORM, role, job -> job.call(body.apply(job, job.newAsyncTask())));
    }

    private static ApplicationContext application(Job job) {
        return Applications.withFanout(job, List.of(Service.class));
    }
}
