package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;
import static dev.fanout.benchmarks.Threads.VIRTUAL;

import com.pivovarit.collectors.ParallelCollectors;
import dev.fanout.benchmarks.Contender.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The other ways to map a list to a list. Pools and schedulers are made once, and no peer goes past the limit. */
final class Peers {

    private Peers() {}

    static List<Contender> all() {
        List<Contender> peers =
                new ArrayList<>(List.of(futures(), peer("invoke-all", PLATFORM, Peers::invokeAll), async()));
        peers.addAll(limitingEachCall(PLATFORM));
        peers.add(semaphore(VIRTUAL));
        peers.addAll(limitingEachCall(VIRTUAL));
        peers.add(mapConcurrent());
        return peers;
    }

    /** Leaves out those whose only limit is the size of their pool. */
    static List<Contender> forManyCallers() {
        List<Contender> peers = new ArrayList<>();
        for (Threads threads : Threads.values()) {
            peers.add(semaphore(threads));
            peers.addAll(limitingEachCall(threads));
        }
        peers.add(mapConcurrent());
        return peers;
    }

    private static List<Contender> limitingEachCall(Threads threads) {
        return List.of(
                peer("reactor", threads, Peers::reactor),
                peer("collectors", threads, Peers::collectors),
                batchingCollectors(threads));
    }

    static Contender loop() {
        return Contender.of("loop", PLATFORM, Role.BASELINE, job -> job.mapping(Mapper::loop));
    }

    static Contender futures() {
        return peer("futures", PLATFORM, Peers::futuresOnPool);
    }

    static Mapper futuresOnPool(Job job) {
        Executor pool = pool(job);
        return (items, task) ->
                join(Mapper.loop(items, item -> CompletableFuture.supplyAsync(() -> task.apply(item), pool)));
    }

    static Contender async() {
        return peer("async", PLATFORM, job -> {
            AsyncService service = Applications.proxy(
                    Applications.start(job, List.of(AsyncPool.class, AsyncService.class), List.of()),
                    AsyncService.class);
            return (items, task) -> join(Mapper.loop(items, item -> service.apply(item, task)));
        });
    }

    static Contender batchingCollectors(Threads threads) {
        return peer("collectors-batching", threads, Role.BATCHING_PEER, job -> {
            Executor executor = executor(job);
            int limit = job.load().limit();
            return (items, task) -> items.stream()
                    .collect(ParallelCollectors.Batching.parallel(task, Collectors.toList(), executor, limit))
                    .join();
        });
    }

    /** The JDK's own bounded, ordered map. It pulls and emits lazily, so it is the peer of the lazy shapes too. */
    static Contender mapConcurrent() {
        return peer(
                "map-concurrent",
                VIRTUAL,
                job -> (items, task) -> items.stream()
                        .gather(Gatherers.mapConcurrent(job.load().limit(), task))
                        .toList());
    }

    private static Contender semaphore(Threads threads) {
        return peer("semaphore", threads, job -> {
            Executor executor = executor(job);
            int limit = job.load().limit();
            return (items, task) -> {
                Semaphore permits = new Semaphore(limit);
                return join(Mapper.loop(items, item -> {
                    permits.acquireUninterruptibly();
                    return CompletableFuture.supplyAsync(
                            () -> {
                                try {
                                    return task.apply(item);
                                } finally {
                                    permits.release();
                                }
                            },
                            executor);
                }));
            };
        });
    }

    private static Mapper invokeAll(Job job) {
        ExecutorService pool = pool(job);
        return (items, task) -> {
            List<Callable<Object>> tasks = Mapper.loop(items, item -> () -> task.apply(item));
            List<Object> results = new ArrayList<>(items.size());
            for (Future<Object> future : pool.invokeAll(tasks)) {
                results.add(future.get());
            }
            return results;
        };
    }

    private static Mapper reactor(Job job) {
        Scheduler scheduler = job.threads() == VIRTUAL
                ? Schedulers.fromExecutor(executor(job))
                : Schedulers.fromExecutorService(pool(job));
        int limit = job.load().limit();
        return (items, task) -> collect(Flux.fromIterable(items)
                .flatMapSequential(
                        item -> Mono.fromCallable(() -> task.apply(item)).subscribeOn(scheduler), limit));
    }

    private static Mapper collectors(Job job) {
        Executor executor = executor(job);
        int limit = job.load().limit();
        return (items, task) -> items.stream()
                .collect(ParallelCollectors.parallel(task, Collectors.toList(), executor, limit))
                .join();
    }

    static List<Object> join(List<CompletableFuture<Object>> futures) {
        return Mapper.loop(futures, CompletableFuture::join);
    }

    static List<Object> collect(Flux<Object> results) {
        return Objects.requireNonNull(results.collectList().block());
    }

    private static Contender peer(String name, Threads threads, Function<Job, Mapper> mapper) {
        return peer(name, threads, Role.PER_ITEM_PEER, mapper);
    }

    private static Contender peer(String name, Threads threads, Role role, Function<Job, Mapper> mapper) {
        return Contender.of(
                name,
                threads,
                role,
                job -> job.mapping(inBatches(mapper.apply(job), job.load().batchSize())));
    }

    /** Gives a peer lists of items as its items, and flattens its results, as a user would for a batch size. */
    @SuppressWarnings("unchecked")
    private static Mapper inBatches(Mapper peer, int batchSize) {
        if (batchSize == 1) {
            return peer;
        }
        return (items, task) -> {
            List<Object> batches = new ArrayList<>(items.size() / batchSize + 1);
            for (int from = 0; from < items.size(); from += batchSize) {
                batches.add(items.subList(from, Math.min(from + batchSize, items.size())));
            }
            List<Object> results = new ArrayList<>(items.size());
            for (Object batch : peer.map(batches, each -> Mapper.loop((List<Object>) each, task))) {
                results.addAll((List<Object>) batch);
            }
            return results;
        };
    }

    private static Executor executor(Job job) {
        if (job.threads() == PLATFORM) {
            return pool(job);
        }
        return new VirtualThreadTaskExecutor();
    }

    private static ExecutorService pool(Job job) {
        Load load = job.load();
        ExecutorService pool = Executors.newFixedThreadPool(
                Math.max(load.limit(), Math.min(load.callers() * load.limit(), Applications.SHARED_POOL_SIZE)));
        job.onClose(pool::shutdownNow);
        return pool;
    }

    @EnableAsync
    static class AsyncPool {

        @Bean
        ThreadPoolTaskExecutor taskExecutor(@Value(Fanouts.LIMIT) int limit) {
            ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
            executor.setCorePoolSize(limit);
            return executor;
        }
    }

    static class AsyncService {

        @Async
        public CompletableFuture<Object> apply(Object item, UnaryOperator<Object> task) {
            return CompletableFuture.completedFuture(task.apply(item));
        }
    }
}
