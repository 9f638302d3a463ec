package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.limits.Instance.linger;
import static dev.fanout.limits.RedisServer.STATE;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOutException;
import dev.fanout.limits.RedisClient.Library;
import dev.fanout.limits.RedisDeployment.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/**
 * A cluster limit goes through one fault after another on the same servers, and is exactly what it was after each.
 * Every server, topology and library is used once, or in all combinations with {@code -Dfanout.test.redis-matrix=true}.
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@ExtendWith(OutputCaptureExtension.class)
class RecoveryTests {

    private static final String[] LIMIT = {"a.concurrency=6", "a.rate=200/s", "a.lease=1500ms"};

    /** What {@code setConcurrency} makes of the limit. */
    private static final int CONCURRENCY = 4;

    private RedisDeployment redis;
    private Object client;

    static Stream<Arguments> deployments() {
        if (!Boolean.getBoolean("fanout.test.redis-matrix")) {
            return Stream.of(
                    Arguments.of("valkey", Topology.SINGLE, Library.REDISSON),
                    Arguments.of("redis", Topology.SENTINEL, Library.REDISSON),
                    Arguments.of("valkey", Topology.CLUSTER, Library.SPRING_DATA));
        }
        return Stream.of("redis", "valkey")
                .flatMap(product -> Stream.of(Topology.values())
                        .flatMap(topology ->
                                Stream.of(Library.values()).map(library -> Arguments.of(product, topology, library))));
    }

    @ParameterizedTest
    @MethodSource("deployments")
    void limitReturnsToWhatItWas(String product, Topology topology, Library library, CapturedOutput log) {
        Semaphore network = new Semaphore(1);
        try (RedisDeployment servers = new RedisDeployment(product, topology);
                RedisClient connection = library.connect(topology, servers.entry.port)) {
            redis = servers;
            client = connection.bean();
            redis.master.reset();
            try (Instance one = new Instance(clientBehind(network), LIMIT);
                    Instance two = new Instance(clientBehind(network), LIMIT)) {
                one.limit.setConcurrency(CONCURRENCY);
                eventually(() -> assertThat(two.limit.concurrency()).isEqualTo(CONCURRENCY));

                quietInstanceGetsItsTurn(one, two);
                masterFreezesWhileCallsStart(one, two, log);
                holdsThrough(one, two, () -> {
                    assertThat(redis.master.call("KEYS fanout:{a}*")).isEqualTo(STATE);
                    assertThat(redis.master.call("DEL " + STATE)).isEqualTo("1");
                });
                assertThat(log).contains("'a' had lost its lease");
                newInstanceReachesAnEmptiedRedisFirst(one, network);
                if (topology != Topology.SINGLE) {
                    redis.replica.whileFrozen(() -> holdsThrough(one, two, () -> {}));
                    holdsThrough(one, two, redis::failOver);
                }
            }
        }
    }

    /** Returns a client whose commands wait while the test has the semaphore's permit. */
    private Object clientBehind(Semaphore gate) {
        return RedisClient.intercept(client, () -> {
            gate.acquireUninterruptibly();
            gate.release();
        });
    }

    private static void quietInstanceGetsItsTurn(Instance busy, Instance quiet) {
        AtomicInteger started = new AtomicInteger();
        CompletableFuture<?> endless = busy.downstream.future(upTo(100_000), item -> {
            started.incrementAndGet();
            linger(30);
            return completedFuture(item);
        });
        eventually(() -> assertThat(started).hasValueGreaterThan(2 * CONCURRENCY));
        int before = started.get();

        quiet.downstream.parallel(upTo(2), item -> {});

        assertThat(started.get() - before).isLessThan(150);
        endless.cancel(false);
    }

    /** The freeze outlasts the client's timeout, so Redisson sends its commands again. */
    private void masterFreezesWhileCallsStart(Instance one, Instance two, CapturedOutput log) {
        try (Instance impatient = new Instance(client, "a.concurrency=6", "a.rate=200/s", "a.cluster-timeout=1s")) {
            impatient.downstream.parallel(upTo(1), item -> {});
            List<CompletableFuture<List<Integer>>> calls = new ArrayList<>();
            redis.master.whileFrozen(() -> {
                calls.add(inBackground(() -> one.downstream.parallel(upTo(10), item -> {})));
                assertThatThrownBy(() -> impatient.downstream.parallel(upTo(10), item -> {}))
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContaining("cluster-timeout");
            });
            assertThat(log).contains("'a' starts nothing until Redis answers");
            assertThat(calls.get(0).join()).hasSize(10);
        }
        holdsThrough(one, two, () -> {});
    }

    private void newInstanceReachesAnEmptiedRedisFirst(Instance holder, Semaphore network) {
        // The new instance is started beforehand, as that can take longer than a lease.
        HeldSlices work = new HeldSlices();
        CompletableFuture<?> held = inBackground(() -> holder.downstream.parallel(upTo(CONCURRENCY), work));
        work.awaitStarted(CONCURRENCY);
        Semaphore firstContact = new Semaphore(0);
        try (Instance newcomer = new Instance(clientBehind(firstContact), LIMIT)) {
            CompletableFuture<?> waiting = inBackground(() -> newcomer.downstream.parallel(upTo(6), work));
            network.acquireUninterruptibly();
            eventually(() -> assertThat(redis.master.call("DEL " + STATE)).isEqualTo("0"));
            firstContact.release();
            redis.master.await("EXISTS " + STATE, "1");
            network.release();

            assertNoMoreStart(work);
            assertThat(newcomer.limit.concurrency()).isEqualTo(CONCURRENCY);
            work.endAll();
            held.join();
            waiting.join();
        }
    }

    /** One instance has every permit and the other waits. After the fault the whole limit passes to the other. */
    private void holdsThrough(Instance holder, Instance waiter, Runnable fault) {
        HeldSlices work = new HeldSlices();
        CompletableFuture<?> held = inBackground(() -> holder.downstream.parallel(upTo(CONCURRENCY), work));
        work.awaitStarted(CONCURRENCY);
        CompletableFuture<?> waiting = inBackground(() -> waiter.downstream.parallel(upTo(10), work));

        fault.run();

        assertNoMoreStart(work);
        work.end(CONCURRENCY);
        work.settleAt(2 * CONCURRENCY);
        work.endAll();
        held.join();
        waiting.join();
        assertThat(work.peak.most()).isEqualTo(CONCURRENCY);
        // No more starts are booked than the instances may ask for ahead.
        assertThat(Integer.parseInt(redis.master.query("return state.starts"))).isLessThanOrEqualTo(8);
    }

    /** Waits until Redis is answering an instance that waits, with no pause left to hold it back. */
    private void assertNoMoreStart(HeldSlices work) {
        eventually(() -> assertThat(redis.master.query("for _, lease in pairs(state.leases) do"
                        + " if lease.permits.wanted > 0 and state.pause == 0 and redis.call('time')[1] - state.time[1] < 2"
                        + " then return 'refused' end end"))
                .isEqualTo("refused"));
        work.settleAt(CONCURRENCY);
    }
}
