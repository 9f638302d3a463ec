package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.limits.Instance.linger;
import static dev.fanout.limits.SharedLimitContract.nest;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.limits.RedisClient.Library;
import dev.fanout.limits.RedisDeployment.Topology;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.api.RedissonClient;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import reactor.core.publisher.Mono;

/** Several applications in this JVM, on one Redis. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClusterTests {

    private static RedisServer redis;
    private static RedisClient connection;
    private static Object client;

    @BeforeAll
    static void startRedis() {
        redis = new RedisServer();
        connection = Library.SPRING_DATA.connect(redis.port);
        client = connection.bean();
    }

    @BeforeEach
    void resetRedis() {
        // A test of an outage that fails leaves the server stopped.
        redis.start();
        redis.reset();
    }

    @AfterAll
    static void stopRedis() {
        if (redis != null) {
            connection.close();
            redis.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.concurrency=1", "a.rate=100/s", "a.weight-rate=100/s"})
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

    @ParameterizedTest
    @ValueSource(strings = {"a.rate=100/s", "a.weight-rate=100/s", "a.rate=100/s,a.weight-rate=200/s,a.concurrency=2"})
    void rateHoldsAcrossInstances(String properties) {
        try (Instance one = new Instance(client, properties.split(",", -1));
                Instance two = new Instance(client, properties.split(",", -1))) {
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
    void heavySliceStartsAndDelaysTheNextOnAnotherInstance() {
        try (Instance one = new Instance(client, "a.weight-rate=1000/s");
                Instance two = new Instance(client, "a.weight-rate=1000/s")) {
            long begin = System.nanoTime();

            one.on("a").mapBatches(upTo(300), 300, slice -> slice);

            assertThat(two.on("a").map(upTo(1), item -> System.nanoTime()).get(0) - begin)
                    .isGreaterThan(297_000_000);
        }
    }

    /** The slices are slow enough that a permit fetched for one try of the hedge is gone by the next. */
    @Test
    void hedgeGetsAPermitThatNobodyWaitsFor() {
        try (Instance app = new Instance(client, "a.concurrency=100")) {
            CountDownLatch bothAttempts = new CountDownLatch(2);
            FanOut.Task<Integer, Integer, RuntimeException> task = item -> {
                if (item < 0) {
                    Latches.meet(bothAttempts);
                }
                linger(60);
                return item;
            };
            Plan hedged = app.on("a").hedges(1);
            hedged.map(upTo(100), task);

            assertThat(hedged.map(List.of(-1), task)).containsExactly(-1);
        }
    }

    @Test
    void adaptiveLimitStaysUnderTheClustersCeiling() {
        try (Instance one = new Instance(client, "a.concurrency=4", "a.adaptive=true");
                Instance two = new Instance(client, "a.concurrency=4", "a.adaptive=true")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> first = inBackground(() -> one.downstream.parallel(upTo(10), work));
            CompletableFuture<?> second = inBackground(() -> two.downstream.parallel(upTo(10), work));
            work.settleAt(4);

            work.endAll();

            CompletableFuture.allOf(first, second).join();
            assertThat(work.peak.most()).isEqualTo(4);
        }
    }

    @Test
    void noInstanceGoesFasterThanItsOwnRate() {
        try (Instance slow = new Instance(client, "a.rate=100/s")) {
            slow.downstream.parallel(upTo(1), item -> {});
            try (Instance redeployed = new Instance(client, "a.rate=10000/s")) {
                redeployed.downstream.parallel(upTo(1), item -> {});
                long begin = System.nanoTime();

                SharedLimitContract.assertSpaced(slow.on("a").map(upTo(20), item -> System.nanoTime()), begin, 20);
            }
        }
    }

    @Test
    void anIdleInstanceHearsOfChangesAfterItsContextIsStartedAgain() {
        try (Instance admin = new Instance(client, "a.concurrency=2");
                Instance restarted = new Instance(client, "a.concurrency=2")) {
            restarted.stopAndStart();

            admin.limit.setConcurrency(4);

            eventually(() -> assertThat(restarted.limit.concurrency()).isEqualTo(4));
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
            awaitOverride(2);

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

    private static void awaitOverride(int concurrency) {
        eventually(() -> assertThat(redis.query("return state.settings.override.concurrency"))
                .isEqualTo("" + concurrency));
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
    void concurrencyAndPauseThatTheReleasedVersionStoredStillHold() throws IOException {
        restoreFormat1();
        long begin = System.nanoTime();
        assertThat(redis.call("PEXPIRE fanout:{a}:pause 1500")).isEqualTo("1");

        try (Instance app = new Instance(client, "a.concurrency=4", "a.rate=100/s", "a.lease=1s")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<List<Long>> starts =
                    inBackground(() -> app.on("a").map(upTo(6), item -> {
                        long now = System.nanoTime();
                        work.accept(item);
                        return now;
                    }));
            work.settleAt(3);
            work.endAll();

            assertThat(starts.join()).allMatch(start -> start - begin > 1_490_000_000);
        }
    }

    /** One of the three permits is out, so without their set the two free ones are all that is known. */
    @ParameterizedTest
    @CsvSource({"rate, 4, 3", "rate, 6, 6", "permits, 4, 4", "configured, 4, 4", "permits:timeout, 4, 2"})
    void upgradeWithAKeyLostOrAnotherConcurrency(String lost, int configured, int expected) throws IOException {
        restoreFormat1();
        redis.call("DEL fanout:{a}:pause fanout:{a}:" + lost);

        try (Instance app = new Instance(client, "a.concurrency=" + configured, "a.lease=300ms")) {
            app.downstream.parallel(upTo(1), item -> {});

            assertThat(app.limit.concurrency()).isEqualTo(expected);
        }
    }

    private static void restoreFormat1() throws IOException {
        String dump = new ClassPathResource("redis/format-1.txt").getContentAsString(UTF_8);
        assertThat(redis.call("FLUSHALL\n" + dump.replaceAll("(?m)^#.*\n", "")).lines())
                .containsOnly("OK");
    }

    @Test
    void pauseOfAnInstanceOfTheReleasedVersionHoldsBackTheNextStart() {
        try (Instance app = new Instance(client, "a.concurrency=1")) {
            app.downstream.parallel(upTo(1), item -> {});
            eventually(() -> assertThat(redis.permitsOut()).isZero());
            redis.call("SET fanout:{a}:pause '' PX 500");

            assertThat(app.on("a").map(upTo(1), item -> redis.call("EXISTS fanout:{a}:pause")))
                    .containsExactly("0");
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
            awaitOverride(3);
            assertThat(app.downstream.parallel(upTo(5), work)).hasSize(5);
        }
    }

    @Test
    void aPermitIsLeasedForAsLongAsThePropertySays() {
        try (Instance app = new Instance(client, "a.concurrency=1", "a.lease=20m")) {
            assertThat(app.on("a").map(upTo(1), item -> redis.query("return select(2, next(state.leases)).length")))
                    .containsExactly("" + Duration.ofMinutes(20).toMillis());
        }
    }

    @Test
    void aSliceWhoseLeaseCannotBeRenewedRunsOnUndisturbed() {
        // With a second permit, the next call could start on a spare that was granted just before the outage.
        try (Instance app = new Instance(client, "a.concurrency=1", "a.lease=500ms", "a.cluster-timeout=1s")) {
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
            redis.call("CONFIG SET maxmemory 1");

            assertThatThrownBy(() -> app.downstream.parallel(upTo(1), item -> {}))
                    .isInstanceOf(FanOutException.class)
                    .hasStackTraceContaining("maxmemory");
        } finally {
            redis.call("CONFIG SET maxmemory 0");
        }
    }

    @ParameterizedTest
    @EnumSource
    void applicationWithALazyClientStartsWithoutRedisAndWorksOnceItIsThere(Library library) {
        redis.stop();
        try (RedisClient lazy = library == Library.REDISSON
                        ? RedisClient.redisson(RedisClient.redissonConfig(Topology.SINGLE, redis.port)
                                .setLazyInitialization(true))
                        : library.connect(redis.port);
                Instance app = new Instance(lazy.bean(), "a.concurrency=2", "a.lease=1s", "a.cluster-timeout=500ms")) {
            try {
                assertThatThrownBy(() -> app.downstream.parallel(upTo(1), item -> {}))
                        .hasMessageContaining("cluster-timeout");
            } finally {
                redis.start();
            }

            eventually(() -> assertThat(app.downstream.future(upTo(2), CompletableFuture::completedFuture))
                    .succeedsWithin(Duration.ofSeconds(20)));
        }
    }

    @Test
    void redissonIsPreferredAndSeveralClientsOfAKindAreRefused() {
        ApplicationContextRunner application = Apps.runner()
                .withPropertyValues("fanout.limits.a.concurrency=1", "fanout.limits.a.cluster=true")
                .withBean("one", RedisConnectionFactory.class, () -> (RedisConnectionFactory) client)
                .withBean("two", RedisConnectionFactory.class, () -> (RedisConnectionFactory) client);

        application.run(context -> assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll("several RedisConnectionFactory beans", "@Primary"));
        try (RedisClient redisson = Library.REDISSON.connect(redis.port)) {
            application
                    .withBean(RedissonClient.class, () -> (RedissonClient) redisson.bean())
                    .run(context -> assertThat(context.getBean(FanOut.class)
                                    .series()
                                    .sharedLimit("a")
                                    .map(upTo(1), item -> redis.permitsOut()))
                            .containsExactly(1));
        }
    }

    @Test
    void noUserCodeRunsOnTheClientsThreadsOrTheTimer() {
        try (Instance app = new Instance(client, "a.concurrency=1", "a.cluster-timeout=1s", "fanout.sequential=true")) {
            Set<String> threads = ConcurrentHashMap.newKeySet();
            Runnable note = () -> threads.add(Thread.currentThread().getName());
            Mono<?> call = app.downstream
                    .mono(upTo(5), item -> Mono.fromRunnable(note))
                    .doOnTerminate(note);

            call.block();
            redis.whileFrozen(() -> assertThatThrownBy(call::block).isInstanceOf(FanOutException.class));

            assertThat(threads).isNotEmpty().noneMatch(name -> name.matches("lettuce.*|FanoutRedis.*|FanoutTimer.*"));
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
    void theOnlyKeyIsTheDocumentedOneAndAClosedInstanceLeavesNoLease() {
        redis.call("DEL fanout:{b}:state");
        try (Instance app = new Instance(client, "a.concurrency=2", "a.rate=100/s")) {
            app.downstream.parallel(upTo(1), item -> app.limit.pause(Duration.ofMinutes(1)));
        }

        assertThat(redis.call("KEYS *")).isEqualTo("fanout:{a}:state");
        redis.await("GET fanout:{a}:state", "\"leases\":{}");
    }
}
