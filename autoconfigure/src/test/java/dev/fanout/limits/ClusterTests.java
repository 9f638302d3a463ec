package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.limits.Instance.linger;
import static dev.fanout.limits.SharedLimitContract.nest;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOutException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.api.redisnode.RedisNodes;
import org.redisson.client.codec.ByteArrayCodec;
import reactor.core.publisher.Mono;

/** Several applications in this JVM, on one Redis. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClusterTests {

    private final RedisServer redis = new RedisServer();
    private RedissonClient client = redis.client();

    @AfterEach
    void stopRedis() {
        client.shutdown();
        redis.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.concurrency=1", "a.rate=100/s"})
    void busyInstanceDoesNotStarveAnother(String limit) {
        try (Instance busy = new Instance(client, limit);
                Instance other = new Instance(client, limit)) {
            AtomicInteger started = new AtomicInteger();
            CompletableFuture<?> endless = busy.downstream.future(upTo(100_000), item -> {
                started.incrementAndGet();
                linger(5);
                return completedFuture(item);
            });
            eventually(() -> assertThat(started).hasValueGreaterThan(3));

            for (int call = 0; call < 5; call++) {
                int before = started.get();
                other.downstream.parallel(upTo(2), item -> {});
                assertThat(started.get() - before).isLessThan(150);
            }

            endless.cancel(false);
        }
    }

    @Test
    void busyInstancesEndUpWithEvenShares() {
        try (Instance first = new Instance(client, "a.concurrency=6");
                Instance second = new Instance(client, "a.concurrency=6")) {
            HeldSlices early = new HeldSlices();
            HeldSlices late = new HeldSlices();
            CompletableFuture<?> one = first.downstream.future(
                    upTo(100_000),
                    item -> inBackground(() -> {
                        early.accept(item);
                        return item;
                    }));
            early.awaitStarted(6);
            CompletableFuture<?> two = inBackground(() -> second.downstream.parallel(upTo(20), late));

            eventually(() -> {
                early.end(early.peak.now());
                assertThat(late.peak.now()).isGreaterThanOrEqualTo(3);
            });

            one.cancel(false);
            early.endAll();
            late.endAll();
            two.join();
        }
    }

    @Test
    void rateHoldsAcrossInstances() {
        try (Instance one = new Instance(client, "a.rate=100/s");
                Instance two = new Instance(client, "a.rate=100/s")) {
            List<Long> times = new CopyOnWriteArrayList<>();
            long begin = System.nanoTime();

            CompletableFuture<?> other =
                    inBackground(() -> one.downstream.parallel(upTo(30), item -> times.add(System.nanoTime())));
            two.downstream.parallel(upTo(30), item -> times.add(System.nanoTime()));
            other.join();

            SharedLimitContract.assertSpaced(times, begin, 60);
        }
    }

    @Test
    void setConcurrencyActsOnOtherInstances() {
        try (Instance admin = new Instance(client, "a.concurrency=2");
                Instance worker = new Instance(client, "a.concurrency=2")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> call = inBackground(() -> worker.downstream.parallel(upTo(20), work));
            work.settleAt(2);

            admin.limit.setConcurrency(4);
            work.settleAt(4);
            CompletableFuture<?> rival = inBackground(() -> admin.downstream.parallel(upTo(20), work));
            admin.limit.setConcurrency(1);
            eventually(() -> assertThat(worker.limit.concurrency()).isEqualTo(1));
            work.end(3);
            work.settleAt(4);
            work.end(1);
            work.settleAt(5);

            work.endAll();
            call.join();
            rival.join();
        }
    }

    @Test
    void pauseHoldsBackOtherInstancesAndOnesThatStartDuringIt() {
        try (Instance admin = new Instance(client, "a.concurrency=2");
                Instance worker = new Instance(client, "a.concurrency=2")) {
            long begin = System.nanoTime();
            admin.limit.pause(Duration.ofMillis(1_500));
            // A later change that the worker has seen shows that it has seen the pause.
            admin.limit.setConcurrency(3);
            eventually(() -> assertThat(worker.limit.concurrency()).isEqualTo(3));
            worker.limit.pause(Duration.ofMillis(1));

            CompletableFuture<List<Long>> old =
                    inBackground(() -> worker.on("a").map(upTo(1), i -> System.nanoTime()));
            try (Instance late = new Instance(client, "a.concurrency=2")) {
                assertThat(late.on("a").map(upTo(1), i -> System.nanoTime()).get(0) - begin)
                        .isGreaterThan(1_490_000_000);
            }
            assertThat(old.join().get(0) - begin).isGreaterThan(1_490_000_000);
        }
    }

    @Test
    void redeployWithOtherSettingsTakesOverButARestartKeepsWhatWasSet() {
        try (Instance old = new Instance(client, "a.concurrency=4", "a.rate=1/h")) {
            old.downstream.parallel(upTo(1), item -> {});
            old.limit.setConcurrency(2);
            eventually(() -> assertThat(permitsInRedis()).isEqualTo(2));

            try (Instance restarted = new Instance(client, "a.concurrency=4", "a.rate=1/h")) {
                eventually(() -> assertThat(restarted.limit.concurrency()).isEqualTo(2));
            }
            try (Instance redeployed = new Instance(client, "a.concurrency=6", "a.rate=1000/s")) {
                HeldSlices work = new HeldSlices();
                CompletableFuture<?> call = inBackground(() -> redeployed.downstream.parallel(upTo(9), work));
                work.settleAt(6);
                eventually(() -> assertThat(old.limit.concurrency()).isEqualTo(6));
                work.endAll();
                call.join();
            }
        }
    }

    private int permitsInRedis() {
        return client.getPermitExpirableSemaphore("fanout:{a}:permits").getPermits();
    }

    @Test
    void oppositeOrdersOnTwoInstancesEndInAnErrorThatNamesBoth() {
        try (Instance one = new Instance(client, "a.concurrency=1", "b.concurrency=1");
                Instance two = new Instance(client, "a.concurrency=1", "b.concurrency=1")) {
            CountDownLatch bothHeld = new CountDownLatch(2);

            SharedLimitContract.assertOneIsRefused(nest(one, "a", "b", bothHeld), nest(two, "b", "a", bothHeld));
        }
    }

    @Test
    void runningSlicesGetTheirPermitsBackWhenRedisLosesThem() {
        try (Instance holder = new Instance(client, "a.concurrency=2");
                Instance waiter = new Instance(client, "a.concurrency=2")) {
            // An instance that has never reached Redis cannot tell an emptied one from a new one.
            waiter.downstream.parallel(upTo(1), item -> {});
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> held = inBackground(() -> holder.downstream.parallel(upTo(2), work));
            work.awaitStarted(2);
            CompletableFuture<?> waiting = inBackground(() -> waiter.downstream.parallel(upTo(2), work));

            redis.stop();
            redis.start();

            eventually(() -> assertThat(client.getScoredSortedSet("fanout:{a}:permits:timeout")
                            .size())
                    .isEqualTo(2));
            eventually(() ->
                    assertThat(client.getBucket("fanout:{a}:pause").isExists()).isFalse());
            work.settleAt(2);
            work.endAll();
            held.join();
            waiting.join();
            assertThat(work.peak.most()).isEqualTo(2);
        }
    }

    @Test
    void aPauseThatNobodyAnnouncedHoldsBackAPermitThatIsFetchedDuringIt() {
        try (Instance app = new Instance(client, "a.concurrency=2")) {
            app.downstream.parallel(upTo(1), item -> {});
            eventually(() -> assertThat(client.getScoredSortedSet("fanout:{a}:permits:timeout")
                            .size())
                    .isZero());
            client.getBucket("fanout:{a}:pause").set("", Duration.ofSeconds(1));

            app.downstream.parallel(
                    upTo(1),
                    item -> assertThat(client.getBucket("fanout:{a}:pause").remainTimeToLive())
                            .isLessThan(100));
        }
    }

    @Test
    void outageStartsNothingFailsWaitingCallsAndSparesFinishedWork() {
        try (Instance app =
                new Instance(client, "a.concurrency=2", "a.rate=1000/s", "a.lease=1s", "a.cluster-timeout=1s")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<List<Integer>> running = inBackground(() -> app.downstream.series(upTo(1), work));
            CompletableFuture<List<Integer>> unfinished = inBackground(() -> app.downstream.series(upTo(5), work));
            work.awaitStarted(2);

            redis.stop();
            work.endAll();

            assertThat(running.join()).containsExactly(0);
            assertThatThrownBy(unfinished::join)
                    .cause()
                    .isInstanceOf(FanOutException.class)
                    .hasMessageContainingAll("'a'", "for 1000 ms", "Redis", "fanout.limits.a.cluster-timeout");
            long begin = System.nanoTime();
            assertThatThrownBy(() -> app.downstream.parallel(upTo(1), work)).isInstanceOf(FanOutException.class);
            assertThat(System.nanoTime() - begin).isGreaterThanOrEqualTo(1_000_000_000);
            work.awaitStarted(2);

            app.limit.setConcurrency(3);
            redis.start();
            eventually(() -> assertThat(permitsInRedis()).isEqualTo(3));
            assertThat(app.downstream.parallel(upTo(5), work)).hasSize(5);
        }
    }

    @Test
    void aPermitIsLeasedForAsLongAsThePropertySays() {
        try (Instance app = new Instance(client, "a.concurrency=1", "a.lease=20m")) {
            long before = System.currentTimeMillis();
            long lease = Duration.ofMinutes(20).toMillis();

            app.downstream.parallel(
                    upTo(1),
                    item -> assertThat(client.getScoredSortedSet("fanout:{a}:permits:timeout", ByteArrayCodec.INSTANCE)
                                    .firstScore()
                                    .longValue())
                            .isBetween(before + lease - 60_000, System.currentTimeMillis() + lease));
        }
    }

    @Test
    void aSliceWhoseLeaseCannotBeRenewedRunsOnUndisturbed() {
        try (Instance app = new Instance(client, "a.concurrency=2", "a.lease=500ms", "a.cluster-timeout=2s")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<List<Boolean>> interrupted =
                    inBackground(() -> app.on("a").map(upTo(1), item -> {
                        work.accept(item);
                        return Thread.currentThread().isInterrupted();
                    }));
            work.awaitStarted(1);

            redis.stop();
            // This call takes longer to fail than the slice's lease lasts.
            assertThatThrownBy(() -> app.downstream.parallel(upTo(1), item -> {}))
                    .hasMessageContaining("cluster-timeout");
            work.endAll();

            assertThat(interrupted.join()).containsExactly(false);
        }
    }

    @Test
    void serverThatAnswersButRefusesWritesFailsWaitingCallsToo() {
        try (Instance app = new Instance(client, "a.concurrency=2", "a.cluster-timeout=1s")) {
            eventually(() -> assertThat(permitsInRedis()).isEqualTo(2));

            client.getRedisNodes(RedisNodes.SINGLE).getInstance().setConfig("maxmemory", "1");

            assertThatThrownBy(() -> app.downstream.parallel(upTo(1), item -> {}))
                    .isInstanceOf(FanOutException.class)
                    .hasStackTraceContaining("maxmemory");
        }
    }

    @Test
    void applicationWithALazyClientStartsWithoutRedisAndWorksOnceItIsThere() {
        client.shutdown();
        redis.stop();
        client = Redisson.create(RedisServer.config(redis.port).setLazyInitialization(true));
        try (Instance app = new Instance(client, "a.concurrency=2", "a.cluster-timeout=500ms")) {
            assertThatThrownBy(() -> app.downstream.parallel(upTo(1), item -> {}))
                    .hasMessageContaining("cluster-timeout");

            redis.start();

            eventually(() -> assertThat(app.downstream.future(upTo(2), CompletableFuture::completedFuture))
                    .succeedsWithin(Duration.ofSeconds(20)));
        }
    }

    @Test
    void noUserCodeRunsOnRedissonsThreadsOrTheTimer() {
        try (Instance app = new Instance(client, "a.concurrency=1", "a.cluster-timeout=1s", "fanout.sequential=true")) {
            Set<String> threads = ConcurrentHashMap.newKeySet();
            Runnable note = () -> threads.add(Thread.currentThread().getName());
            Mono<?> call = app.downstream
                    .mono(upTo(5), item -> Mono.fromRunnable(note))
                    .doOnTerminate(note);

            call.block();
            redis.stop();
            assertThatThrownBy(call::block).isInstanceOf(FanOutException.class);

            assertThat(threads).isNotEmpty().noneMatch(name -> name.matches("redisson.*|FanoutRedis.*|FanoutTimer.*"));
        }
    }

    /** Read from the store, as waiting for either would take most of a minute. */
    @Test
    void leaseAndClusterTimeoutHaveTheDocumentedDefaults() {
        try (Instance app = new Instance(client, "a.concurrency=2")) {
            assertThat(app.limit)
                    .extracting("store.limit.lease", "store.limit.timeout")
                    .containsExactly(Duration.ofSeconds(30), Duration.ofSeconds(10));
        }
    }

    @Test
    void keysAreTheDocumentedOnes() {
        try (Instance app = new Instance(client, "a.concurrency=2", "a.rate=100/s")) {
            app.downstream.parallel(upTo(1), item -> {
                app.limit.pause(Duration.ofMinutes(1));
                eventually(() -> assertThat(client.getKeys().getKeys())
                        .containsExactlyInAnyOrder(
                                "fanout:{a}:permits",
                                "fanout:{a}:permits:timeout",
                                "fanout:{a}:configured",
                                "fanout:{a}:rate",
                                "fanout:{a}:rate:value",
                                "fanout:{a}:rate:permits",
                                "fanout:{a}:pause"));
                assertThat(client.getTopic("fanout:{a}:notices").countSubscribers())
                        .isEqualTo(1);
            });
        }
    }
}
